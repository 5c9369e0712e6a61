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
	"slices"
	"strings"
	"sync"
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
	vendor  string // its name in the catalogue
	header  http.Header

	lessonsDir string
	mu         sync.Mutex // guards the rest
	learned    lessons
	loaded     bool
}

// Stream sends one request with one key, and passes on the answer as it comes.
func (e *Endpoint) Stream(ctx context.Context, key string, req Request, events Events) (Reply, error) {
	return e.negotiate(ctx, key, req, true, events)
}

// Complete is Stream for an answer that nobody watches: it asks for it whole.
func (e *Endpoint) Complete(ctx context.Context, key string, req Request) (Reply, error) {
	return e.negotiate(ctx, key, req, false, Events{})
}

// httpRequest is a POST if it has a body, and otherwise a GET.
type httpRequest struct {
	address, key string
	body         object
	betas        []string
}

// send makes one HTTP request. Any status but a success is an error.
func (e *Endpoint) send(ctx context.Context, r httpRequest) (*http.Response, error) {
	client, err := httpx.Client(e.Proxy)
	if err != nil {
		return nil, err
	}
	req, err := e.build(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if errors.Is(err, io.EOF) {
		return nil, failover.Errorf(failover.Network, "the server closed the connection without answering")
	}
	if err != nil {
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

func (e *Endpoint) build(ctx context.Context, r httpRequest) (*http.Request, error) {
	method, payload := http.MethodGet, io.Reader(nil)
	if r.body != nil {
		data, err := marshal(r.body)
		if err != nil {
			return nil, fmt.Errorf("build the request: %w", err)
		}
		method, payload = http.MethodPost, bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, method, r.address, payload)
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
	case r.key == "":
	case strings.ContainsFunc(r.key, unicode.IsControl):
		return nil, failover.Errorf(failover.Auth, "the key has a line break or control character in it")
	case e.Protocol == Anthropic:
		req.Header.Set("X-Api-Key", r.key)
	case e.Protocol == Gemini:
		req.Header.Set("X-Goog-Api-Key", r.key)
	case e.azure == "azure":
		req.Header.Set("Api-Key", r.key)
	default:
		req.Header.Set("Authorization", "Bearer "+r.key)
	}
	maps.Copy(req.Header, e.header)
	req.Host = cmp.Or(e.header.Get("Host"), req.Host)
	if r.betas != nil {
		req.Header.Set("Anthropic-Beta", strings.Join(slices.Concat(e.header.Values("Anthropic-Beta"), r.betas), ","))
	}
	return req, nil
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

func marshal(value any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return bytes.TrimSpace(buf.Bytes()), err
}
