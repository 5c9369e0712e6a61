// Package event names the things that happen in a job. A job reports through
// events alone, a conversation stores them, and a front only draws them.
package event

import (
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Event is one thing that happened. In JSON the fields of Data stand beside the
// others, with its Type as "type".
type Event struct {
	// Seq rises with each event of a conversation or, outside one, of a job.
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time,omitzero"`
	Session string    `json:"session,omitempty"`
	Job     string    `json:"job,omitempty"` // set by a front that runs several
	Data    Data      `json:"-"`
}

// Data is what happened: one of the types in types.go.
type Data interface{ Type() string }

// Sink takes events as they happen. It may be called from several goroutines.
type Sink func(Data)

// Warn reports something that went wrong without ending the job.
func (emit Sink) Warn(message string) { emit(Warning{Text: message}) }

// Progress says what the job is doing now.
func (emit Sink) Progress(line string) { emit(Status{Text: line}) }

// header is an Event without its JSON methods.
type header Event

// MarshalJSON implements json.Marshaler.
func (e Event) MarshalJSON() ([]byte, error) {
	head, err := marshal(struct {
		Type string `json:"type"`
		header
	}{e.Data.Type(), header(e)})
	if err != nil {
		return nil, err
	}
	fields, err := marshal(e.Data)
	if err != nil || string(fields) == "{}" {
		return head, err
	}
	head[len(head)-1] = ','
	return append(head, fields[1:]...), nil
}

// encoding is that of encoding/json, with two changes. An empty list is [] and never null, so a front
// can always loop over it. And <, > and & stay as they are, since events are full of code.
var encoding = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv2.FormatNilSliceAsNull(false), jsontext.EscapeForHTML(false))

func marshal(v any) ([]byte, error) { return jsonv2.Marshal(v, encoding) }

// UnmarshalJSON implements json.Unmarshaler.
func (e *Event) UnmarshalJSON(data []byte) error {
	var head struct {
		Type string `json:"type"`
		header
	}
	err := Decode(data, &head)
	if err != nil {
		return err
	}
	decode, ok := decoders[head.Type]
	if !ok {
		return fmt.Errorf("there is no event of the type %q", head.Type)
	}
	*e = Event(head.header)
	e.Data, err = decode(data)
	return err
}

var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode is json.Unmarshal in one pass instead of two, for events and for what holds them.
// Decoding is most of the time that a long conversation takes to open.
func Decode(data []byte, v any) error { return jsonv2.Unmarshal(data, v, lenient) }

var decoders = map[string]func([]byte) (Data, error){}

// declare makes a type known to UnmarshalJSON.
func declare[T Data]() {
	var zero T
	decoders[zero.Type()] = func(data []byte) (Data, error) {
		var fields T
		err := Decode(data, &fields)
		return fields, err
	}
}

// SecondsSince returns the time that has passed, as events give it.
func SecondsSince(start time.Time) float64 { return float64(time.Since(start).Milliseconds()) / 1000 }
