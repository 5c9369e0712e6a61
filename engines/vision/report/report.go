// Package report defines what is said about a picture: its JSON form, the
// request for it, and how it is recovered from a model's untidy answer.
package report

import (
	"bytes"
	"encoding/json"
)

// Report describes one picture. Its JSON form is ModLens's `result`.
type Report struct {
	Summary     string    `json:"summary"`
	OCR         OCR       `json:"ocr"`
	Layout      Layout    `json:"layout"`
	Semantics   Semantics `json:"semantics"`
	Visual      Visual    `json:"visual"`
	Uncertainty []string  `json:"uncertainty"`

	// parsed is what Parse made of a model's answer. It also has the keys that
	// the model added, so it is what a parsed report marshals to.
	parsed json.RawMessage
	// partial marks one for which the model left out a section.
	partial bool
}

// Complete reports whether every section came from the model.
func (r *Report) Complete() bool { return !r.partial }

// OCR is the text in the picture, untranslated.
type OCR struct {
	FullText string `json:"full_text"`
	Lines    []Line `json:"lines"`
}

// Line is one line of text.
type Line struct {
	Text     string `json:"text"`
	Language string `json:"language,omitempty"`
}

// Layout divides the picture into regions.
type Layout struct {
	Regions []Region `json:"regions"`
}

// Region is one area. Type is free text, such as "heading" or "chart".
type Region struct {
	Type         string  `json:"type"`
	ReadingOrder float64 `json:"reading_order"`
	Text         string  `json:"text"`
}

// Semantics says what the picture shows and means.
type Semantics struct {
	Scene     string     `json:"scene"`
	Intent    string     `json:"intent,omitempty"`
	Entities  []Entity   `json:"entities"`
	Relations []Relation `json:"relations"`
}

// Entity is a thing that appears in the picture.
type Entity struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Evidence string `json:"evidence,omitempty"`
}

// Relation links two things.
type Relation struct {
	Subject   string `json:"subject"`
	Predicate string `json:"predicate"`
	Object    string `json:"object"`
}

// Visual says how the picture looks.
type Visual struct {
	DominantColors []string `json:"dominant_colors"`
	Style          string   `json:"style,omitempty"`
	Notes          []string `json:"notes"`
}

// Empty returns a report whose lists marshal as [] and not as null.
func Empty() *Report {
	return &Report{
		OCR:         OCR{Lines: []Line{}},
		Layout:      Layout{Regions: []Region{}},
		Semantics:   Semantics{Entities: []Entity{}, Relations: []Relation{}},
		Visual:      Visual{DominantColors: []string{}, Notes: []string{}},
		Uncertainty: []string{},
	}
}

// MarshalJSON implements json.Marshaler.
func (r Report) MarshalJSON() ([]byte, error) {
	if r.parsed != nil {
		return r.parsed, nil
	}
	type plain Report
	return Marshal(plain(r))
}

// Marshal is json.Marshal, but leaves <, > and & as they are, since pictures are often of code.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// object is a JSON object that keeps its order. Models fill in a schema from
// the top, and people read a report that way.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, m := range o {
		name, _ := Marshal(m.name) // a string always marshals
		value, err := Marshal(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, name...), ':'), value...)
	}
	return append(out, '}'), nil
}
