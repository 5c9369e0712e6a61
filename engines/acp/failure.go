package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	sdk "github.com/coder/acp-go-sdk"

	"pillion/engines/proc"
	"pillion/engines/secret"
)

const (
	codeAuthRequired = -32000
	maxTail          = 1500 // bytes of stderr in an error
)

// A refusal is an error reply from an agent that is still running.
type refusal struct{ text string }

func (r *refusal) Error() string { return r.text }

// explain words the error of a request, which may be nil, for the user.
func (c *Client) explain(err error) error {
	if err == nil {
		return nil
	}
	replied, ok := errors.AsType[*sdk.RequestError](err)
	couldNotWrite := ok && strings.Contains(string(replied.Data), `"error":"write `)
	if !ok || couldNotWrite || !c.Running() {
		return c.crashed()
	}
	said := replied.Message
	if details := detailsOf(replied.Data); !strings.Contains(said, details) {
		said += ": " + details
	}
	said = secret.Scrub(fmt.Sprintf("%.2000s", said))
	// Some agents give every failure the code for a sign-in.
	if replied.Code == codeAuthRequired && mentionsSignIn(said) {
		return errors.New(c.withLog(fmt.Sprintf("%s is not signed in (%s); %s", c.agent.Name, said, c.agent.howToSignIn())))
	}
	return &refusal{c.withLog(fmt.Sprintf("%s failed: %s", c.agent.Name, said))}
}

func mentionsSignIn(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "auth") || strings.Contains(text, "key") || strings.Contains(text, "login") || strings.Contains(text, "sign")
}

func (a Agent) howToSignIn() string {
	if a.SignIn != "" {
		return fmt.Sprintf("run `%s` in a terminal, and try again", a.SignIn)
	}
	return fmt.Sprintf("sign in to it in a terminal, and list its folder under agents.%s.folders, or its key under agents.%[1]s.env", a.Name)
}

// detailsOf returns the words in an error's data.
func detailsOf(data json.RawMessage) string {
	var text string
	var fields struct{ Details, Message, Error string }
	if json.Unmarshal(data, &text) == nil {
		return text
	}
	if json.Unmarshal(data, &fields) == nil && fields.Details+fields.Message+fields.Error != "" {
		return strings.TrimSpace(fields.Details + " " + fields.Message + " " + fields.Error)
	}
	return string(data)
}

// crashed ends an agent whose connection is gone, and says what is known of why.
func (c *Client) crashed() error {
	c.Close()
	c.awaitLog()
	exit, _ := c.process.Wait()
	return errors.New(c.withLog(fmt.Sprintf("%s exited unexpectedly, with status %d; ask again to restart it, or run `%s` to see if it starts",
		c.agent.Name, exit.ExitCode, strings.Join(append([]string{c.agent.Command}, c.agent.Args...), " "))))
}

// hung ends an agent that no longer answers.
func (c *Client) hung(how string) error {
	c.process.Stop()
	c.awaitLog()
	problem := fmt.Sprintf("%s %s, and was stopped; ask again to restart it, or raise agents.%[1]s.timeout", c.agent.Name, how)
	return errors.New(c.withLog(problem))
}

func (c *Client) awaitLog() {
	select {
	case <-c.drained:
	case <-time.After(time.Second): // a daemon that it started holds the pipe
	}
}

func (c *Client) withLog(problem string) string {
	if log := c.log.String(); log != "" {
		return problem + "\nThe end of its output:\n" + log
	}
	return problem
}

// tail keeps the end of a stream. It is safe for concurrent use.
type tail struct {
	mu   sync.Mutex
	data []byte
}

// Write keeps more than is shown, so that no key is cut in two before it is hidden.
func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 * maxTail
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(len(p)-kept, 0):]...)
	t.data = t.data[max(len(t.data)-kept, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := secret.Scrub(ansi.Strip(strings.ToValidUTF8(string(t.data), "")))
	return strings.TrimSpace(proc.Tail(text, maxTail))
}
