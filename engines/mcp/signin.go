package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"pillion/engines/httpx"
	"pillion/engines/secret"
)

const signInTimeout = 5 * time.Minute

// SignIn takes the user through a remote server's OAuth sign-in, and stores the tokens.
// It calls show with the address to open in a browser, and waits for that browser to come back.
func (s Settings) SignIn(ctx context.Context, name string, show func(address string)) error {
	server, err := s.remote(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, fmt.Errorf("the sign-in was not finished within %s", signInTimeout))
	defer cancel()
	req, challenge, err := askUnsigned(ctx, server)
	if err != nil {
		return server.scrub(err)
	}
	defer challenge.Body.Close()
	back, err := listenForBrowser(server.OAuth.CallbackPort)
	if err != nil {
		return err
	}
	defer back.close()

	config, err := server.oauthConfig(back.address)
	if err != nil {
		return err
	}
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		return back.await(ctx, args.URL, show)
	}
	config.NewTokenSource = func(ctx context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		return oauth2.StaticTokenSource(token), tokenFileOf(s.TokenDir, server).store(ctx, grant{*client, token})
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}

	// A server that answered may still want a sign-in for some of its tools.
	status := challenge.StatusCode
	challenge.StatusCode = http.StatusUnauthorized
	err = handler.Authorize(ctx, req, challenge)
	switch {
	case err == nil:
		return nil
	case status != http.StatusUnauthorized && !back.wasShown:
		return fmt.Errorf("%s asks for no sign-in (HTTP %d), and offers none", name, status)
	case strings.Contains(err.Error(), "regist"):
		err = fmt.Errorf("%w\nRegister an application with its provider, and set mcp-servers.%s.oauth.client-id", err, name)
	}
	return server.scrub(err)
}

// SignOut deletes a server's tokens, and reports whether there were any.
func (s Settings) SignOut(ctx context.Context, name string) (bool, error) {
	server, configured := s.Servers[name]
	if !configured {
		return false, s.unknown(name)
	}
	return tokenFileOf(s.TokenDir, server).remove(ctx)
}

// SignedIn reports whether tokens are stored for a server. It contacts nothing.
func (s Settings) SignedIn(name string) bool {
	_, found := tokenFileOf(s.TokenDir, s.Servers[name]).load()
	return found
}

// remote returns a configured server that can be signed in to.
func (s Settings) remote(name string) (Server, error) {
	server, configured := s.Servers[name]
	switch {
	case !configured:
		return server, s.unknown(name)
	case server.Kind() == "stdio":
		return server, fmt.Errorf("%s is a local program, which needs no sign-in; give it its credentials in env", name)
	case !strings.HasPrefix(server.URL, "https://") && !httpx.Loopback(server.URL):
		return server, fmt.Errorf("the url of %s is not https, so its token could be read on the way", name)
	}
	if err := server.Check(); err != nil {
		return server, fmt.Errorf("%s: %w", name, err)
	}
	return server, nil
}

func (s Settings) unknown(name string) error {
	return fmt.Errorf("there is no MCP server named %q; `pillion ask --list-mcps` lists them", name)
}

// askUnsigned makes a request without a token, whose refusal says where to sign in.
func askUnsigned(ctx context.Context, server Server) (*http.Request, *http.Response, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if server.Kind() == "sse" {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	req.Header, err = httpx.Headers(server.Headers)
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	client, err := httpx.Client("")
	if err != nil {
		return nil, nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	resp.Body.Close() // only the headers matter, and a stream would never end
	resp.Body = http.NoBody
	return req, resp, nil
}

// oauthClient returns the client for a server's sign-in addresses. They may be private, as the server may be.
func oauthClient() (*http.Client, error) { return httpx.Guard{AllowPrivate: true}.Client() }

// oauthConfig uses the application that the user registered, or else has the SDK register one.
func (s Server) oauthConfig(redirect string) (*auth.AuthorizationCodeHandlerConfig, error) {
	client, err := oauthClient()
	if err != nil {
		return nil, err
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
	}
	if s.OAuth.Scopes != nil {
		config.ScopeFilter = func([]string) []string { return s.OAuth.Scopes }
	}
	if s.OAuth.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "pillion", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config, nil
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: s.OAuth.ClientID}
	clientSecret, err := httpx.Expand(s.OAuth.ClientSecret)
	if clientSecret != "" {
		secret.Remember(clientSecret)
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: clientSecret}
	}
	return config, err
}

// callback is the page on this machine to which the browser returns.
type callback struct {
	address  string
	listener net.Listener
	server   *http.Server
	wasShown bool
}

func listenForBrowser(port int) (*callback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("listen for the browser: %w", err)
	}
	return &callback{
		address:  "http://" + listener.Addr().String() + "/callback",
		listener: listener,
		server:   &http.Server{ReadHeaderTimeout: 10 * time.Second},
	}, nil
}

// await shows the address of the sign-in, and returns what the browser brings back from it.
func (c *callback) await(ctx context.Context, address string, show func(string)) (*auth.AuthorizationResult, error) {
	page, err := httpx.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the server's sign-in page: %w", err)
	}
	returned := make(chan *http.Request, 1)
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("state") != page.Query().Get("state") { // a stale tab, or a request for an icon
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "You can close this page, and go back to pillion.")
		select {
		case returned <- r:
		default:
		}
	})
	go func() { _ = c.server.Serve(c.listener) }() // until close
	c.wasShown = true
	show(address)

	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case r := <-returned:
		if problem := r.FormValue("error"); problem != "" {
			return nil, errors.New(strings.TrimSpace("the sign-in was refused: " + problem + " " + r.FormValue("error_description")))
		}
		return &auth.AuthorizationResult{Code: r.FormValue("code"), State: r.FormValue("state"), Iss: r.FormValue("iss")}, nil
	}
}

// close stops the server, after giving its last page time to reach the browser.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = c.server.Shutdown(ctx) // a browser may hold a spare connection open
	c.listener.Close()
}
