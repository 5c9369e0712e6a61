package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync/atomic"

	"pillion/engines/httpx"
)

// signed adds a server's headers and the token of its sign-in, and keeps requests to its origin: an SSE
// server names the address that messages are posted to.
type signed struct {
	next   http.RoundTripper
	name   string
	server Server
	tokens tokenFile
	// unauthorized says that the latest request was refused for its credentials.
	unauthorized atomic.Bool
}

func (s *signed) RoundTrip(req *http.Request) (*http.Response, error) {
	if !httpx.SameOrigin(s.server.URL, req.URL.String()) {
		return nil, errors.New("the server points to " + req.URL.Host + ", which is not the address that was set up")
	}
	header, err := httpx.Headers(s.server.Headers)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	maps.Copy(req.Header, header)

	var resp *http.Response
	if header.Get("Authorization") != "" {
		resp, err = s.next.RoundTrip(req)
	} else {
		resp, err = s.withToken(req)
	}
	s.unauthorized.Store(err == nil && resp.StatusCode == http.StatusUnauthorized)
	return resp, err
}

// withToken sends a request with the stored token and, if that is refused, once more with a renewed one.
// A request that was refused for its token has done nothing.
func (s *signed) withToken(req *http.Request) (*http.Response, error) {
	token, err := s.tokens.accessToken(req.Context(), "")
	if err != nil {
		return nil, err
	}
	if token == "" {
		return s.next.RoundTrip(req)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := s.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}

	token, err = s.tokens.accessToken(req.Context(), token)
	if err == nil && token == "" {
		return resp, nil
	}
	resp.Body.Close()
	again := req.Clone(req.Context())
	if err == nil && req.GetBody != nil {
		again.Body, err = req.GetBody()
	}
	if err != nil {
		return nil, err
	}
	again.Header.Set("Authorization", "Bearer "+token)
	return s.next.RoundTrip(again)
}

// refusal says what to do about a request that was unauthorized.
func (s *signed) refusal() error {
	if httpx.Credentials(s.server.Headers) != nil {
		return fmt.Errorf("it refused the credentials in mcp-servers.%s.headers (HTTP 401)", s.name)
	}
	return fmt.Errorf("it needs a sign-in: run `pillion mcp login %s`", s.name)
}
