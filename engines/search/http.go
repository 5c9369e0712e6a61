package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"

	"pillion/engines/failover"
	"pillion/engines/httpx"
)

const maxReply = 16 << 20

// object is a JSON object in a request.
type object = map[string]any

// refusal is a reply that is not a success, with the start of its body.
type refusal struct {
	failure *failover.Error
	body    []byte
}

func (r *refusal) Error() string { return r.failure.Error() }
func (r *refusal) Unwrap() error { return r.failure }

// bearer returns headers that carry the key as a bearer token, if there is a key.
func (c call) bearer() http.Header {
	if c.key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + c.key}}
}

// post sends JSON to a path of the engine's endpoint, and decodes the reply.
func (c call) post(ctx context.Context, path string, header http.Header, body object, reply any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.send(ctx, http.MethodPost, path, header, bytes.NewReader(data), reply)
}

func (c call) get(ctx context.Context, path string, header http.Header, params url.Values, reply any) error {
	return c.send(ctx, http.MethodGet, path+"?"+params.Encode(), header, nil, reply)
}

func (c call) send(ctx context.Context, method, path string, header http.Header, body io.Reader, reply any) error {
	client, err := httpx.Client(c.client.Proxy)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, c.endpoint+path, body)
	if err != nil {
		return withoutURL(err)
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Accept", "application/json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := client.Do(req)
	if err != nil {
		return &failover.Error{Kind: failover.KindOf(err), Err: withoutURL(err)}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return c.refusal(resp)
	}
	data, err := httpx.ReadBody(resp, maxReply)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return fmt.Errorf("the reply is not the JSON expected: %s", failover.Message(data[:min(len(data), 4096)]))
	}
	return nil
}

// refusal classifies a reply that is not a success, and says what the key has to do with it.
func (c call) refusal(resp *http.Response) *refusal {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone is worth reporting
	failure := failover.Classify(resp.StatusCode, resp.Header, body)
	keyWouldHelp := failure.Kind == failover.Auth || failure.Kind == failover.Quota || failure.Kind == failover.Rate
	switch {
	case c.key != "" && failure.Kind == failover.Auth:
		failure.Hint = "the key is from " + c.keySource
	case c.key == "" && c.vendor != "" && keyWouldHelp:
		failure.Hint = "it was asked without a key; to use one, set " + c.variable + "_API_KEY"
	}
	return &refusal{failure: failure, body: body}
}

// withoutURL drops the address from a request's error: it can hold a key, and
// can be so long that the cause is cut off.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// errShape is for JSON that lacks the list of results, which is not the same as
// an empty list.
var errShape = errors.New("the reply has no list of results")
