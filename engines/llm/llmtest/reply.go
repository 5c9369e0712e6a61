package llmtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/llm"
)

// Reply is one scripted answer. Its methods return changed copies.
type Reply struct {
	chunks    []string
	reasoning string
	calls     []llm.Call
	usage     llm.Usage
	truncated bool
	cut       bool
	always    bool

	status int
	body   string
	header http.Header

	compute func(Request) Reply
	hold    <-chan struct{}
	holdAt  int // how many chunks of text go out first; -1 holds the headers too
}

// Text answers in words, with one streamed chunk for each argument.
func Text(chunks ...string) Reply {
	return Reply{chunks: chunks, usage: llm.Usage{Input: 10, Output: 5}}
}

// Calls answers by calling tools.
func Calls(calls ...llm.Call) Reply { return Text().WithCalls(calls...) }

// Call is one call for Calls. Arguments that are a string are sent as they are,
// and anything else as JSON. The server gives it an id.
func Call(name string, arguments any) llm.Call {
	text, ok := arguments.(string)
	if !ok {
		text = encode(arguments)
	}
	return llm.Call{Name: name, Arguments: text}
}

// Error answers with an HTTP status and a vendor's error message.
func Error(status int, message string) Reply {
	return Raw(status, encode(object{"error": object{"message": message}}))
}

// Raw answers with exactly this body.
func Raw(status int, body string) Reply { return Reply{status: status, body: body} }

// Func computes the answer from the request. It runs on the server's goroutine.
func Func(compute func(Request) Reply) Reply { return Reply{compute: compute} }

// Always gives reply to every remaining request.
func Always(reply Reply) Reply {
	reply.always = true
	return reply
}

// Held sends nothing of reply until release is called, which may be never.
func Held(reply Reply) (held Reply, release func()) { return HeldAfter(-1, reply) }

// HeldAfter sends the first n chunks of reply's text, and the rest on release.
func HeldAfter(n int, reply Reply) (held Reply, release func()) {
	gate := make(chan struct{})
	reply.hold, reply.holdAt = gate, n
	return reply, sync.OnceFunc(func() { close(gate) })
}

// WithCalls adds tool calls after the text.
func (r Reply) WithCalls(calls ...llm.Call) Reply {
	r.calls = calls
	return r
}

// WithReasoning adds reasoning before the text, signed where the protocol signs it.
func (r Reply) WithReasoning(text string) Reply {
	r.reasoning = text
	return r
}

// WithUsage sets the token counts, which are 10 and 5 by default.
func (r Reply) WithUsage(input, output int) Reply {
	r.usage = llm.Usage{Input: input, Output: output}
	return r
}

// WithHeader adds a response header, such as Retry-After.
func (r Reply) WithHeader(name, value string) Reply {
	header := http.Header{}
	maps.Copy(header, r.header)
	header.Set(name, value)
	r.header = header
	return r
}

// Truncated ends the reply as the output limit would.
func (r Reply) Truncated() Reply {
	r.truncated = true
	return r
}

// Cut closes the stream without the event that ends it.
func (r Reply) Cut() Reply {
	r.cut = true
	return r
}

func (r Reply) write(s *Server, w http.ResponseWriter, hr *http.Request, req Request) {
	wait := func(at int) bool {
		if r.hold == nil || r.holdAt != at {
			return true
		}
		select {
		case <-r.hold:
			return true
		case <-hr.Context().Done():
		case <-s.closing:
		}
		return false
	}
	if !wait(-1) {
		return
	}
	if r.compute != nil {
		r.compute(req).write(s, w, hr, req)
		return
	}
	maps.Copy(w.Header(), r.header)
	if r.status != 0 {
		w.WriteHeader(r.status)
		fmt.Fprint(w, r.body)
		return
	}
	r.calls = slices.Clone(r.calls)
	for i := range r.calls {
		if r.calls[i].ID == "" {
			r.calls[i].ID = fmt.Sprintf("call_%d_%d", req.number, i+1)
		}
	}
	script := render(req.Protocol, r)
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(script.whole))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(events ...object) {
		for _, event := range events {
			switch req.Protocol {
			case llm.Ollama:
				fmt.Fprintln(w, encode(event))
			case llm.Anthropic:
				fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
			default:
				fmt.Fprintf(w, "data: %s\n\n", encode(event))
			}
		}
		w.(http.Flusher).Flush()
	}
	send(script.head...)
	for i, chunk := range r.chunks {
		if !wait(i) {
			return
		}
		send(script.text(chunk))
	}
	if !wait(len(r.chunks)) {
		return
	}
	send(script.calls...)
	if r.cut {
		return
	}
	send(script.end...)
	if req.Protocol == llm.Chat {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

type object = map[string]any

func encode(value any) string {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic("llmtest: " + err.Error())
	}
	return strings.TrimSpace(text.String())
}

func deadline() <-chan time.Time { return time.After(time.Minute) }
