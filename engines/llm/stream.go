package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tmaxmax/go-sse"

	"pillion/engines/failover"
)

// The limits of one reply. A stream frames each token in hundreds of bytes, so
// far more may be read than is kept.
const (
	maxResponse = 128 << 20 // on the wire
	maxAnswer   = 16 << 20  // of text, reasoning and calls, and of any one event
	maxCalls    = 1000
)

var errRunaway error = failover.Errorf(failover.Other, "the answer is over %d MiB", maxAnswer>>20)

var errCut error = failover.Errorf(failover.Network, "the reply ended before the model had finished")

// readEvents passes each JSON value of a body to handle, until that returns an
// error or io.EOF. The first byte tells server-sent events from plain JSON,
// since gateways mislabel them and some ignore the request to stream.
func readEvents(body io.Reader, handle func([]byte) error) error {
	limited := &io.LimitedReader{R: body, N: maxResponse}
	current := &io.LimitedReader{R: limited, N: maxAnswer}
	event := func(data []byte) error {
		if current.N == 0 {
			return errRunaway
		}
		current.N = maxAnswer
		return handle(data)
	}
	r := bufio.NewReaderSize(current, 32<<10)
	first, err := r.Peek(1)
	for err == nil && first[0] <= ' ' {
		_, _ = r.Discard(1) // it was peeked
		first, err = r.Peek(1)
	}
	switch {
	case err != nil:
	case first[0] == '<':
		page, _ := io.ReadAll(io.LimitReader(r, 64<<10))
		return &failover.Error{
			Message: "the server sent a web page, not a model's reply: " + failover.Message(page),
			Hint:    "Check the base-url.",
		}
	case first[0] == '{' || first[0] == '[':
		err = readJSON(r, first[0] == '[', event)
	default:
		err = readSSE(r, event)
	}
	switch {
	case limited.N == 0:
		return failover.Errorf(failover.Other, "the reply is over %d MiB", maxResponse>>20)
	case current.N == 0:
		return errRunaway
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}

func readJSON(r io.Reader, array bool, event func([]byte) error) error {
	dec := json.NewDecoder(r)
	if array {
		_, _ = dec.Token() // the bracket was peeked
	}
	var value json.RawMessage
	for !array || dec.More() {
		if err := dec.Decode(&value); err != nil {
			return err
		}
		if err := event(value); err != nil {
			return err
		}
	}
	return nil
}

func readSSE(r io.Reader, event func([]byte) error) error {
	// Some servers leave out the blank line after their last event.
	r = io.MultiReader(r, strings.NewReader("\n\n"))
	var data []byte
	for e, err := range sse.Read(r, &sse.ReadConfig{MaxEventSize: maxResponse}) {
		if err != nil {
			return err
		}
		data = bytes.TrimSpace(append(data[:0], e.Data...))
		switch {
		case string(data) == "[DONE]":
			return nil
		case len(data) == 0, e.Type == "ping":
		case e.Type == "error":
			return streamError(data)
		default:
			if err := event(data); err != nil {
				return err
			}
		}
	}
	return nil
}

var lenient = jsonv2.JoinOptions(jsonv2.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true))

// decode is json.Unmarshal in one pass instead of two, for what runs on every chunk.
func decode(data []byte, v any) error { return jsonv2.Unmarshal(data, v, lenient) }

// present reports whether a JSON field was sent with a value.
func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// streamError classifies an error that arrived under HTTP 200. One that names
// no cause is taken for the server's fault, and so is worth a retry.
func streamError(data []byte) error {
	var body struct {
		Code  json.RawMessage
		Error struct {
			Code       json.RawMessage
			Type       string
			StatusCode int `json:"status_code"`
		}
	}
	_ = json.Unmarshal(data, &body) // any shape will do; these fields only refine the kind
	code := string(body.Error.Code) + string(body.Code)
	status, _ := strconv.Atoi(strings.Trim(code, `"`))
	status = cmp.Or(body.Error.StatusCode, status)
	switch name := code + body.Error.Type; {
	case status >= 400 && status < 600:
	case strings.Contains(name, "rate_limit"):
		status = http.StatusTooManyRequests
	case strings.Contains(name, "authentication"):
		status = http.StatusUnauthorized
	case strings.Contains(name, "invalid"):
		status = http.StatusBadRequest
	default:
		status = 0
	}
	e := failover.Classify(status, nil, data)
	e.Kind, e.Status = cmp.Or(e.Kind, failover.Overloaded), 0
	if contains(code, "_policy", "content_filter") {
		e.Kind, e.Final = failover.Refused, true
	}
	return e
}

// stopped is the error for an answer that the provider ended on purpose.
func stopped(reason string) error {
	return failover.Errorf(failover.BadRequest, "the provider stopped the answer: %s", failover.Message([]byte(reason)))
}

// watchdog ends a request whose server has gone silent.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	timer  *time.Timer // nil without a limit
	body   io.Reader
}

func newWatchdog(ctx context.Context, limit time.Duration) *watchdog {
	w := &watchdog{limit: limit}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	if limit > 0 {
		w.timer = time.AfterFunc(limit, func() {
			w.cancel(&failover.Error{
				Kind:    failover.Stalled,
				Message: "the server sent nothing for " + limit.String(),
				Hint:    "If the model is only slow, raise stall-timeout.",
			})
		})
	}
	return w
}

func (w *watchdog) reader(body io.Reader) io.Reader {
	if w.timer == nil {
		return body
	}
	w.body = body
	return w
}

// Read times only the wait for the server: a slow consumer is not a stall.
func (w *watchdog) Read(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	defer w.timer.Stop()
	return w.body.Read(p)
}

// explain blames a failure on the silence or the cancelling that led to it.
func (w *watchdog) explain(err error) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

// drain reads to the end of a finished reply, so that its connection can be
// used again, but does not wait for a server that holds it open.
func (w *watchdog) drain(body io.Reader) {
	defer time.AfterFunc(50*time.Millisecond, func() { w.cancel(nil) }).Stop()
	_, _ = io.Copy(io.Discard, body)
}

func (w *watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.cancel(nil)
}
