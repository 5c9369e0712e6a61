package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"pillion/workspace/shadow"
)

const (
	startTimeout   = time.Minute
	silenceTimeout = 10 * time.Minute
	// callPatience is how many times as long an agent may be silent during a tool call, such as a build.
	callPatience = 3
	// grace is how long an agent has to heed a cancel, or to exit once its input has ended.
	grace = 3 * time.Second
)

// Client is the connection to one running agent, with one session. Only Offer and
// Running may be called while another of its methods runs.
type Client struct {
	agent   Agent
	process *shadow.Process
	conn    *sdk.Connection
	log     tail          // of what the agent prints besides messages
	drained chan struct{} // closed at the end of its stderr
	heard   atomic.Int64  // when its last message came, in Unix nanoseconds

	can    sdk.AgentCapabilities
	probed func() string // waits for the trial of its sandbox; nil without one
	steers bool          // it takes a message in mid-turn

	mu      sync.Mutex
	session sdk.SessionId
	offer   Offer
	run     *run     // nil between prompts
	spent   *float64 // dollars in the session so far; nil while unknown
}

// Connect greets an agent that has been started with pipes. From then on the client
// owns the process, and after an error that has ended.
func Connect(ctx context.Context, agent Agent, process *shadow.Process) (*Client, error) {
	c := &Client{agent: agent, process: process, drained: make(chan struct{})}
	go func() {
		defer close(c.drained)
		defer process.Stderr.Close()
		_, _ = io.Copy(&c.log, process.Stderr)
	}()
	calls, forward := io.Pipe()
	c.conn = sdk.NewConnection(c.handle, process.Stdin, calls)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	go c.read(forward)

	hello, err := request[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: Own, Version: "1"},
	})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = fmt.Errorf("%s speaks version %d of the Agent Client Protocol, and pillion version 1", agent.Name, hello.ProtocolVersion)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	var extensions struct{ Steering struct{ Supported bool } }
	readMeta(hello.Meta, &extensions)
	c.can, c.steers = hello.AgentCapabilities, extensions.Steering.Supported
	return c, nil
}

// TakesImages reports whether a message may hold pictures.
func (c *Client) TakesImages() bool { return c.can.PromptCapabilities.Image }

// TakesTools reports whether the agent can reach a ToolServer.
func (c *Client) TakesTools() bool { return c.can.McpCapabilities.Http }

// Open starts a session in the folder dir, and returns its id. That is earlier, if it
// is given and the agent could take that session up again. The server may be nil.
func (c *Client) Open(ctx context.Context, dir, earlier string, tools *ToolServer) (id string, err error) {
	servers := []sdk.McpServer{}
	if tools != nil {
		servers = append(servers, tools.address())
	}
	var opened sessionState
	if earlier != "" {
		opened, err = c.resume(ctx, sdk.ResumeSessionRequest{SessionId: sdk.SessionId(earlier), Cwd: dir, McpServers: servers})
		if _, refused := errors.AsType[*refusal](err); err != nil && !refused {
			return "", err
		}
	}
	var spent *float64 // agents differ in whether a resumed session's cost starts again
	if earlier == "" || err != nil {
		opened, err = request[sessionState](ctx, c, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: servers})
		if err != nil {
			return "", err
		}
		spent = new(0.0)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session, c.spent = opened.SessionID, spent
	c.offer.take(opened)
	return string(c.session), nil
}

// resume falls back on session/load, which takes the same arguments. The history that it replays is dropped.
func (c *Client) resume(ctx context.Context, params sdk.ResumeSessionRequest) (sessionState, error) {
	method := sdk.AgentMethodSessionResume
	if c.can.SessionCapabilities.Resume == nil {
		method = sdk.AgentMethodSessionLoad
		if !c.can.LoadSession {
			return sessionState{}, &refusal{text: c.agent.Name + " cannot resume a session"}
		}
	}
	state, err := request[sessionState](ctx, c, method, params)
	state.SessionID = params.SessionId
	return state, err
}

// Running reports whether the agent is still there.
func (c *Client) Running() bool {
	select {
	case <-c.process.Done():
	case <-c.conn.Done():
	default:
		return true
	}
	return false
}

// Close ends the agent, which first gets a moment to save its history.
func (c *Client) Close() {
	_ = c.process.Stdin.Close()
	select {
	case <-c.process.Done():
	case <-time.After(grace):
		c.process.Stop()
	}
}

// reply is the end of a request.
type reply[T any] struct {
	value T
	err   error
}

// send makes a request without waiting, since even the write blocks if the agent has hung.
func send[T any](c *Client, method string, params any) <-chan reply[T] {
	replied := make(chan reply[T], 1)
	go func() {
		value, err := sdk.SendRequest[T](c.conn, context.Background(), method, params)
		replied <- reply[T]{value, err}
	}()
	return replied
}

// request makes a request that should take no longer than a start. An agent that does not answer it is stopped.
func request[T any](ctx context.Context, c *Client, method string, params any) (value T, err error) {
	limit := cmp.Or(c.agent.Timeout, startTimeout)
	select {
	case r := <-send[T](c, method, params):
		return r.value, c.explain(r.err)
	case <-time.After(limit):
		return value, c.hung("did not answer within " + limit.String())
	case <-ctx.Done():
		c.process.Stop()
		return value, context.Cause(ctx)
	}
}

// handle answers the agent's requests. A request to write a file is refused like any unknown
// one: opencode sends it unasked, and it would be carried out on the user's own file.
func (c *Client) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var asked sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &asked); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	outcome := sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{}}
	if r := c.current(); r != nil {
		if option, chosen := r.decide(ctx, asked); chosen {
			outcome = sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{OptionId: option}}
		}
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

func (c *Client) current() *run {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.run
}
