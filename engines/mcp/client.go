package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/engines/llm"
	"pillion/engines/secret"
)

const (
	startTimeout = 30 * time.Second
	callTimeout  = 5 * time.Minute
	// hangMemory is how long a server that hung at its start is left alone, so
	// that it does not hold up every job.
	hangMemory = 5 * time.Minute
	maxTools   = 1000
)

var errRetired = errors.New("the server was stopped, because its settings changed")

// client is one configured server, running or not.
type client struct {
	name    string
	folders folders
	server  Server
	timeout time.Duration

	use      sync.RWMutex // read-held by each request; guards retired
	retired  bool
	progress sync.Map // a func() by progress token, for each call that is waiting

	turn    chan struct{} // held while connecting; guards the rest
	link    *link
	hung    error
	retryAt time.Time
}

func newClient(name string, f folders, server Server, timeout time.Duration) *client {
	return &client{name: name, folders: f, server: server, timeout: timeout, turn: make(chan struct{}, 1)}
}

// connect returns a link to the server, making a new one in place of broken.
func (c *client) connect(ctx context.Context, broken *link) (l *link, fresh bool, err error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	if c.link != nil && (c.link == broken || c.link.ended()) {
		c.link.close()
		c.link = nil
	}
	switch {
	case c.retired:
		return nil, false, errRetired
	case c.link != nil:
		return c.link, false, nil
	case time.Now().Before(c.retryAt):
		return nil, false, c.hung
	}
	limit := cmp.Or(c.timeout, startTimeout)
	slow := fmt.Errorf("it did not start within %s; if it is only slow, raise mcp-timeout", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, slow)
	defer cancel()
	c.link, err = dial(ctx, c.name, c.server, c.folders, c.noteProgress)
	if errors.Is(err, slow) {
		c.hung, c.retryAt = err, time.Now().Add(hangMemory)
	}
	return c.link, true, err
}

// noteProgress tells the call that has this token that its server is alive.
func (c *client) noteProgress(token any) {
	text, _ := token.(string)
	if alive, waiting := c.progress.Load(text); waiting {
		alive.(func())()
	}
}

// tools asks anew for each job, which also shows whether the server still lives.
func (c *client) tools(ctx context.Context) ([]Tool, error) {
	c.use.RLock()
	defer c.use.RUnlock()
	var broken *link
	for {
		l, fresh, err := c.connect(ctx, broken)
		if err != nil {
			return nil, c.server.scrub(err)
		}
		tools, err := c.list(ctx, l)
		if err == nil || fresh || broken != nil || ctx.Err() != nil {
			return tools, c.server.scrub(l.explain(err))
		}
		broken = l
	}
}

func (c *client) list(ctx context.Context, l *link) (tools []Tool, _ error) {
	if offers := l.session.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.timeout, startTimeout))
	defer cancel()
	for t, err := range l.session.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("list its tools: %w", err)
		}
		if len(tools) == maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
		tools = append(tools, Tool{
			Tool:   llm.Tool{Description: t.Description, Schema: portableSchema(t.InputSchema), Source: "the MCP server " + c.name},
			Server: c.name, Own: t.Name, client: c,
			ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
		})
	}
	// A steady order keeps the start of every request the same, for caching.
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Own, b.Own) })
	return slices.CompactFunc(tools, func(a, b Tool) bool { return a.Own == b.Own }), nil
}

// call is never repeated, since a tool that failed to answer may yet have acted.
func (c *client) call(ctx context.Context, name string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	c.use.RLock()
	defer c.use.RUnlock()
	l, _, err := c.connect(ctx, nil)
	if err != nil {
		return nil, c.server.scrub(err)
	}
	limit := cmp.Or(c.timeout, callTimeout)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("%s was silent for %s (mcp-timeout), and may or may not have acted", c.name, limit))
	})
	defer silence.Stop()
	token := rand.Text()
	c.progress.Store(token, func() { silence.Reset(limit) })
	defer c.progress.Delete(token)

	result, err := l.session.CallTool(ctx, &sdk.CallToolParams{Meta: sdk.Meta{"progressToken": token}, Name: name, Arguments: arguments})
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, c.server.scrub(l.explain(err))
}

func (c *client) retire() {
	c.use.Lock()
	defer c.use.Unlock()
	c.retired = true
	if c.link != nil {
		c.link.close()
		c.link = nil
	}
}

// scrub removes the server's secrets from an error.
func (s Server) scrub(err error) error {
	if err == nil {
		return nil
	}
	if clean := secret.Scrub(err.Error(), s.Secrets()...); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}
