package cli

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/engines/llm/llmtest"
)

// shopHandler serves MCP over HTTP. Each of its tools has the given schema, and finds two items.
func shopHandler(schemas map[string]string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	for name, schema := range schemas {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{
				Content:           []mcp.Content{&mcp.TextContent{Text: "2 items found."}},
				StructuredContent: map[string]any{"items": []string{"kettle", "teapot"}},
			}, nil
		})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestToolThatAVendorRefusesIsLeftOutByName(t *testing.T) {
	shop := httptest.NewServer(shopHandler(map[string]string{
		"find": `{"type":"object","oneOf":[{"properties":{"id":{"type":"string"}},"required":["id"]},{"required":["name"]}]}`,
		"odd":  `{"type":"object","properties":{"$filter":{"type":"string"}}}`,
	}))
	defer shop.Close()
	refusals := 0
	u := newUser(t, nil)
	model := u.model("review-mode: never\nmcp-servers: {shop: {url: "+shop.URL+"}}",
		llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
			if i := slices.Index(r.ToolNames(), "shop_odd"); i >= 0 {
				refusals++
				return llmtest.Error(400, fmt.Sprintf("tools.%d.custom.input_schema.properties: Property keys should match pattern", i))
			}
			if len(r.Last().Results) == 0 {
				return llmtest.Calls(llmtest.Call("shop_find", `{"id":"1"}`))
			}
			return llmtest.Text("done")
		})))
	for range 2 {
		u.run("ask", "find it").ok("of the MCP server shop, left out: shop_odd")
	}
	last := model.Wait(5)
	wantEqual(t, "the number of refusals", refusals, 1)
	wantNotIn(t, last.Body, "oneOf")
	wantIn(t, last.Last().Results[0].Text, "2 items found.", "kettle", "teapot")
}

// protectedShop is an MCP server behind OAuth, with PKCE and refresh tokens that work once.
type protectedShop struct {
	*httptest.Server
	mu                         sync.Mutex
	challenge, access, refresh string
	issued                     int
}

func newProtectedShop(t *testing.T) *protectedShop {
	s := &protectedShop{}
	routes := http.NewServeMux()
	s.Server = httptest.NewServer(routes)
	t.Cleanup(s.Close)
	answer := func(w http.ResponseWriter, document string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.ReplaceAll(document, "HOST", s.URL))
	}
	routes.HandleFunc("/.well-known/oauth-protected-resource/mcp", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, `{"resource":"HOST/mcp","authorization_servers":["HOST"]}`)
	})
	routes.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, `{"issuer":"HOST","authorization_endpoint":"HOST/authorize","token_endpoint":"HOST/token",
			"registration_endpoint":"HOST/register","code_challenge_methods_supported":["S256"],"response_types_supported":["code"]}`)
	})
	routes.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, `{"client_id":"registered","token_endpoint_auth_method":"none"}`)
	})
	routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.challenge = r.FormValue("code_challenge")
		outcome := url.Values{"state": {r.FormValue("state")}, "code": {"the-code"}, "error": {r.FormValue("deny")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+outcome.Encode(), http.StatusFound)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		hasCode := r.FormValue("code") == "the-code" && base64.RawURLEncoding.EncodeToString(proof[:]) == s.challenge
		if !hasCode && (s.refresh == "" || r.FormValue("refresh_token") != s.refresh) {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		s.issued++
		s.access, s.refresh = fmt.Sprint("made-up-access-", s.issued), fmt.Sprint("made-up-refresh-", s.issued)
		answer(w, fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, s.access, s.refresh))
	})
	tools := shopHandler(map[string]string{"find": `{"type":"object"}`})
	routes.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		allowed := s.access != "" && r.Header.Get("Authorization") == "Bearer "+s.access
		s.mu.Unlock()
		if !allowed {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	})
	return s
}

func (s *protectedShop) revoke(refreshToo bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = ""
	if refreshToo {
		s.refresh = ""
	}
}

// login runs the command, and plays the browser, which adds query to the address that is shown.
func (u *user) login(name, query string) outcome {
	cmd := u.command("mcp", "login", name)
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	pipe, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	for lines := bufio.NewScanner(io.TeeReader(pipe, &stderr)); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://") {
			page, err := http.Get(lines.Text() + query)
			if err != nil {
				u.t.Fatal(err)
			}
			page.Body.Close()
		}
	}
	_ = cmd.Wait()
	return outcome{t: u.t, stdout: stdout.String(), stderr: stderr.String(), code: cmd.ProcessState.ExitCode()}
}

func TestSignInToARemoteServer(t *testing.T) {
	shop, open := newProtectedShop(t), httptest.NewServer(shopHandler(nil))
	defer open.Close()
	u := newUser(t, nil)
	u.configure(fmt.Sprintf("mcp-servers: {shop: {url: %s/mcp}, open: {url: %s}}", shop.URL, open.URL))
	listTools := func() string {
		out := u.run("ask", "--list-tools")
		wantNotIn(t, out.stdout+out.stderr, "made-up-")
		return out.stdout + out.stderr
	}
	const signIn = "run `pillion mcp login shop`"

	wantIn(t, listTools(), signIn)
	u.login("shop", "&deny=access_denied").exits(1, "refused: access_denied")
	u.login("open", "").exits(1, "asks for no sign-in")
	u.login("shpo", "").exits(1, `no MCP server named "shpo"`)
	wantIn(t, u.login("shop", "").ok().stdout, "Signed in to shop.")
	wantIn(t, listTools(), "shop_find")
	wantIn(t, u.run("doctor").stdout, "signed in")

	for range 2 { // the second renewal needs the refresh token that the first one stored
		shop.revoke(false)
		wantIn(t, listTools(), "shop_find")
	}
	shop.revoke(true)
	wantIn(t, listTools(), signIn)

	u.login("shop", "").ok()
	wantIn(t, u.run("mcp", "logout", "shop").ok().stdout, "Signed out")
	wantIn(t, listTools(), signIn)
}
