package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"pillion/engines/failover"
	"pillion/engines/httpx"
)

const maxReply = 16 << 20

// object is a JSON object in a request.
type object = map[string]any

// post sends JSON to a path of the engine's endpoint, and decodes the reply.
// The header carries the key, if there is one.
func (c call) post(ctx context.Context, path, header string, body object, reply any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.send(ctx, http.MethodPost, path, header, bytes.NewReader(data), reply)
}

func (c call) get(ctx context.Context, path, header string, params url.Values, reply any) error {
	return c.send(ctx, http.MethodGet, path+"?"+params.Encode(), header, nil, reply)
}

func (c call) send(ctx context.Context, method, path, header string, body io.Reader, reply any) error {
	client, err := httpx.Client(c.client.Proxy)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, c.endpoint+path, body)
	if err != nil {
		return withoutURL(err)
	}
	req.Header.Set("Accept", "application/json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	switch {
	case c.key == "" || header == "":
	case header == "Authorization":
		req.Header.Set(header, "Bearer "+c.key)
	default:
		req.Header.Set(header, c.key)
	}
	resp, err := client.Do(req)
	if err != nil {
		return &failover.Error{Kind: failover.KindOf(err), Err: withoutURL(err)}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		refusal := failover.FromResponse(resp)
		if refusal.Kind == failover.Auth && c.key != "" {
			refusal.Hint = "the key is from " + c.keySource
		}
		return refusal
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
