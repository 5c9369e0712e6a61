package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxMessage bounds one message from the browser: a DOM, or a screenshot in base64.
const maxMessage = 128 << 20

var errDisconnected = errors.New("the browser closed the connection")

// devtools is a client of the Chrome DevTools Protocol over a pipe, where each
// message is JSON that ends in a zero byte.
type devtools struct {
	closed chan struct{}

	writeMu  sync.Mutex
	commands io.Writer

	mu      sync.Mutex // guards the rest
	lastID  int
	waiting map[int]chan message
	onEvent func(message)
}

// message is a reply, which has an ID, or an event, which has a Method.
type message struct {
	ID             int
	Method         string
	SessionID      string
	Params, Result json.RawMessage
	Error          *struct{ Message string }
}

// params are the arguments of a command.
type params map[string]any

func newDevtools(replies io.Reader, commands io.Writer) *devtools {
	d := &devtools{commands: commands, closed: make(chan struct{}), waiting: map[int]chan message{}, onEvent: func(message) {}}
	go d.read(replies)
	return d
}

// listen sets the function that receives events, in order. It must not wait for a reply.
func (d *devtools) listen(onEvent func(message)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.onEvent = onEvent
}

func (d *devtools) read(replies io.Reader) {
	defer close(d.closed)
	scanner := bufio.NewScanner(replies)
	scanner.Buffer(make([]byte, 64<<10), maxMessage)
	searched := 0 // a long message arrives in many pieces, and each is searched once
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		offset := bytes.IndexByte(data[searched:], 0)
		if offset < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + offset
		searched = 0
		return end + 1, data[:end], nil
	})
	for scanner.Scan() {
		var m message
		if json.Unmarshal(scanner.Bytes(), &m) == nil {
			d.deliver(m)
		}
	}
}

func (d *devtools) deliver(m message) {
	d.mu.Lock()
	caller, isReply := d.waiting[m.ID]
	delete(d.waiting, m.ID)
	onEvent := d.onEvent
	d.mu.Unlock()
	if isReply {
		caller <- m
	} else {
		onEvent(m)
	}
}

// send writes a command for a tab's session, or for the browser if session is
// empty. The reply arrives on the channel, which need not be read.
func (d *devtools) send(session, method string, p params) <-chan message {
	reply := make(chan message, 1)
	d.mu.Lock()
	d.lastID++
	command := params{"id": d.lastID, "method": method}
	d.waiting[d.lastID] = reply
	d.mu.Unlock()
	if session != "" {
		command["sessionId"] = session
	}
	if p != nil {
		command["params"] = p
	}
	data, _ := json.Marshal(command) // it holds only strings, numbers and booleans

	d.writeMu.Lock()
	defer d.writeMu.Unlock()
	_, _ = d.commands.Write(append(data, 0)) // a broken pipe shows as the end of the replies
	return reply
}

// call sends a command and decodes its result, unless result is nil.
func (d *devtools) call(ctx context.Context, session, method string, p params, result any) error {
	select {
	case reply := <-d.send(session, method, p):
		if reply.Error != nil {
			return fmt.Errorf("the browser refused %s: %s", method, reply.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, result)
	case <-d.closed:
		return errDisconnected
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
