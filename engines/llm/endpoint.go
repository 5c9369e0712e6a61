package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"pillion/engines/failover"
	"pillion/engines/httpx"
)

// Protocol names a wire format.
type Protocol string

// The five protocols.
const (
	Chat      Protocol = "chat-completions"
	Responses Protocol = "responses"
	Anthropic Protocol = "anthropic"
	Gemini    Protocol = "gemini"
	Ollama    Protocol = "ollama"
)

// protocol translates between this package's types and one wire format.
type protocol interface {
	// encode returns the URL and the body of a request.
	encode(x *exchange) (string, object)
	decoder(x *exchange) decoder
}

// decoder builds one reply.
type decoder interface {
	// event takes one JSON value: a streamed event or a whole response. It
	// returns io.EOF after the last.
	event(data []byte) error
	// finish completes the reply, or says why what arrived is not one.
	finish() error
}

func (p Protocol) wire() protocol {
	switch p {
	case Responses:
		return responses{}
	case Anthropic:
		return anthropic{}
	case Gemini:
		return gemini{}
	case Ollama:
		return ollama{}
	}
	return chat{}
}

// object is a JSON object. Its keys are written sorted, so that equal requests
// are equal bytes, which prompt caches depend on.
type object = map[string]any

// Endpoint is one model at one address. It makes single attempts, and its
// errors are classified for package failover. Provider.Endpoint builds one from
// the settings; by hand, Protocol, BaseURL and Model are enough.
type Endpoint struct {
	API      string // its name in the config
	Protocol Protocol
	BaseURL  string
	Model    string
	Options  Model  // ExtraParams, MaxTokens, the dialect and so on
	Proxy    string // as for httpx.Client
	Think    *bool  // nil leaves reasoning to the model's default
	// Stall is the longest silence to wait through. Zero leaves it to the context.
	Stall time.Duration

	azure   string // "azure" or "azure-ad", if it is
	version string // Azure's api-version
	user    string

	// What the server has shown of itself lasts only as long as the Endpoint:
	// by the next job, another model may be behind the same name.
	refuses    atomic.Uint32 // the features that it has answered only without
	showsTools atomic.Bool
}

// exchange is one request to an endpoint, and the reply as it grows.
type exchange struct {
	*Endpoint
	Request
	Protocol Protocol // the endpoint's, unless its server has asked for another
	stream   bool
	// without are the features that the endpoint has refused, and used are
	// those that this request has.
	without, used feature
	answer
}

// Stream sends one request with one key, and passes on the answer as it comes.
func (e *Endpoint) Stream(ctx context.Context, key string, req Request, events Events) (Reply, error) {
	return e.negotiate(ctx, key, req, true, events)
}

// Complete is Stream for an answer that nobody watches: it asks for it whole.
func (e *Endpoint) Complete(ctx context.Context, key string, req Request) (Reply, error) {
	return e.negotiate(ctx, key, req, false, Events{})
}

func (x *exchange) run(ctx context.Context, key string) (Reply, error) {
	x.Request = x.adapt(x.Request)
	address, body := x.Protocol.wire().encode(x)
	merge(body, x.Options.ExtraParams)

	watch := newWatchdog(ctx, x.Stall)
	defer watch.stop()
	resp, err := x.send(watch.ctx, http.MethodPost, address, key, body)
	if err != nil {
		return Reply{}, watch.explain(err)
	}
	defer resp.Body.Close()
	if x.ignoresTools(ctx, key, resp) {
		return Reply{}, errToolsIgnored
	}

	reply, err := x.receive(watch.reader(resp.Body))
	if err != nil {
		return Reply{}, watch.explain(err)
	}
	watch.drain(resp.Body)
	return reply, nil
}

func (x *exchange) receive(body io.Reader) (Reply, error) {
	d := x.Protocol.wire().decoder(x)
	readErr := readEvents(body, func(data []byte) error {
		err := d.event(data)
		return cmp.Or(x.runaway(), err)
	})
	if e, ok := errors.AsType[*failover.Error](readErr); ok && e.Kind != failover.Stalled {
		return Reply{}, readErr
	}
	// A connection that breaks after the end of the answer has cost nothing.
	switch err := d.finish(); {
	case errors.Is(err, errCut) && readErr != nil:
		return Reply{}, failover.Errorf(failover.Network, "the reply broke off: %w", readErr)
	case err != nil:
		return Reply{}, err
	}
	return x.reply(x.origin()), nil
}

// send makes one HTTP request. Any status but a success is an error.
func (e *Endpoint) send(ctx context.Context, method, address, key string, body object) (*http.Response, error) {
	client, err := httpx.Client(e.Proxy)
	if err != nil {
		return nil, err
	}
	var payload io.Reader
	if body != nil {
		data, err := marshal(body)
		if err != nil {
			return nil, fmt.Errorf("build the request: %w", err)
		}
		payload = bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, method, address, payload)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	// This sends no header. It lets net/http use a new connection when a kept one
	// turns out to be closed, as llama.cpp's are after each stream.
	req.Header["Idempotency-Key"] = nil
	if e.Protocol == Anthropic {
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	switch {
	case key == "":
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, failover.Errorf(failover.Auth, "the key has a line break or control character in it")
	case e.Protocol == Anthropic:
		req.Header.Set("X-Api-Key", key)
	case e.Protocol == Gemini:
		req.Header.Set("X-Goog-Api-Key", key)
	case e.azure == "azure":
		req.Header.Set("Api-Key", key)
	default:
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := client.Do(req)
	if err != nil {
		if errors.Is(err, io.EOF) {
			return nil, failover.Errorf(failover.Network, "the server closed the connection without answering")
		}
		kind := failover.KindOf(err)
		if kind == failover.Other && !errors.Is(err, httpx.ErrRedirect) {
			kind = failover.Network // such as a reset HTTP/2 stream, which has no exported type
		}
		return nil, &failover.Error{Kind: kind, Err: errors.Unwrap(err)} // without the repeated URL
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, failover.FromResponse(resp)
	}
	return resp, nil
}

// url appends path to the base URL, whose query stays. Suffixes that users
// paste along with a base URL are removed first, in the order given.
func (e *Endpoint) url(path string, suffixes ...string) string {
	base, query, _ := strings.Cut(e.BaseURL, "?")
	base = strings.TrimRight(base, "/")
	for _, suffix := range suffixes {
		base = strings.TrimSuffix(base, suffix)
	}
	switch {
	case query == "":
		return base + path
	case strings.Contains(path, "?"):
		return base + path + "&" + query
	}
	return base + path + "?" + query
}

// origin identifies the provider that may be sent a reply's reasoning state.
func (x *exchange) origin() string {
	host := ""
	if u, err := url.Parse(x.BaseURL); err == nil {
		host = u.Hostname()
	}
	return x.API + " " + string(x.Protocol) + " " + host
}

// thinks reports whether reasoning is to be on, and whether to say so at all.
func (x *exchange) thinks() (on, set bool) {
	if x.Think == nil {
		return false, false
	}
	return *x.Think && x.Options.ThinkingType != "disabled", x.without&thinking == 0
}

func (x *exchange) budget() int { return cmp.Or(x.Options.ThinkingBudget, 8192) }

// merge lays extra over body: objects merge, null removes, the rest replaces.
func merge(body, extra object) {
	for name, value := range extra {
		inner, isObject := value.(object)
		existing, hasObject := body[name].(object)
		switch {
		case value == nil:
			delete(body, name)
		case isObject && hasObject:
			existing = maps.Clone(existing)
			merge(existing, inner)
			body[name] = existing
		default:
			body[name] = value
		}
	}
}

func marshal(value any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return bytes.TrimSpace(buf.Bytes()), err
}
