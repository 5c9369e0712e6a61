package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// maxLine allows for a diff of the largest file that a proposal holds.
	maxLine = 128 << 20
	// maxForwarded is within the SDK's limit on a message.
	maxForwarded = 8 << 20
	// maxStarts is how many braces of a line are tried as the start of a message.
	maxStarts = 8
)

// message is one line from the agent.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

// read takes the agent's notifications, and forwards its requests and replies to the SDK.
// That would close the connection at a burst of notifications; here a burst holds the agent back.
func (c *Client) read(forward *io.PipeWriter) {
	defer c.process.Stdout.Close()
	defer forward.Close()
	go func() {
		<-c.conn.Done()
		forward.Close() // the SDK reads no more, so a write would block
	}()
	go func() {
		<-c.process.Done()
		time.AfterFunc(grace, func() { c.process.Stdout.Close() }) // a daemon that it started may hold the pipe
	}()
	lines := bufio.NewScanner(c.process.Stdout)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		noise, line, m := splitLine(lines.Bytes())
		if len(noise) > 0 {
			_, _ = c.log.Write(append(bytes.Clone(noise), '\n')) // such as a prompt to sign in
		}
		if len(line) == 0 {
			continue
		}
		switch {
		case m.Method == sdk.ClientMethodSessionUpdate:
			c.update(m.Params)
		case m.ID != nil:
			if m.Method != "" && len(line) > maxForwarded {
				line = m.withoutFiles()
			}
			_, _ = forward.Write(line)
			_, _ = forward.Write([]byte{'\n'})
		}
		c.hear()
	}
}

// splitLine finds the message that ends a line, if there is one. Before it may stand
// whatever the agent printed without a newline, such as a progress mark or a terminal's title.
func splitLine(line []byte) (noise, encoded []byte, m message) {
	for start, tries := 0, 0; tries < maxStarts; start, tries = start+1, tries+1 {
		skipped := bytes.IndexByte(line[start:], '{')
		if skipped < 0 {
			break
		}
		start += skipped
		var found message
		if json.Unmarshal(line[start:], &found) == nil && found.Version != "" {
			return line[:start], line[start:], found
		}
	}
	return line, nil, message{}
}

// withoutFiles returns a request without the parts that hold a file's text.
func (m message) withoutFiles() []byte {
	var params map[string]any
	_ = json.Unmarshal(m.Params, &params)
	delete(params, "content")
	if call, ok := params["toolCall"].(map[string]any); ok {
		delete(call, "content")
		delete(call, "rawInput")
	}
	m.Params, _ = json.Marshal(params)
	line, _ := json.Marshal(m)
	return line
}

// update notes what has changed in the session, and passes the rest to the running prompt.
func (c *Client) update(params json.RawMessage) {
	var n sdk.SessionNotification
	if json.Unmarshal(params, &n) != nil {
		return // a kind of update from a later schema
	}
	c.mu.Lock()
	r, ours := c.run, c.session == "" || n.SessionId == c.session
	if ours {
		c.offer.update(n.Update)
	}
	c.mu.Unlock()
	if r != nil && ours {
		r.update(n.Update)
	}
}

// hear starts the agent's silence anew.
func (c *Client) hear() { c.heard.Store(time.Now().UnixNano()) }
