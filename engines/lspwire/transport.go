// Package lspwire holds what both ends of the Language Server Protocol need:
// the framing of messages, positions, URIs and text edits. The server that
// editors talk to and the client that talks to language servers share it.
package lspwire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// maxMessage is the size of the largest message that is read.
const maxMessage = 64 << 20

// A Transport frames messages over a pair of byte streams. It differs from
// the library's in two ways. A malformed message is answered and skipped,
// where the library would close the connection. And Write never waits: an
// editor that has stopped reading, as Neovim does at a prompt, must not stop
// the server from reading.
type Transport struct {
	// Ended is called when the input ends, while handlers may still run.
	Ended func()
	// Skipped is given the two ends of a message that is too long to read.
	Skipped func(ends string)

	in  *bufio.Reader
	out io.Writer

	mu      sync.Mutex
	queue   []byte // frames not yet written
	writing bool   // a goroutine is draining the queue
	drained chan struct{}
	err     error // the first write error
}

// NewTransport returns a transport that reads from in and writes to out.
func NewTransport(in io.Reader, out io.Writer) *Transport {
	return &Transport{in: bufio.NewReaderSize(in, 32<<10), out: out, Ended: func() {}, Skipped: func(string) {}}
}

// Read returns the next well-formed message, or the input's own error.
func (t *Transport) Read(ctx context.Context) (_ jsonrpc2.Message, _ int64, err error) {
	defer func() {
		if err != nil {
			t.Ended()
		}
	}()
	for {
		size, err := t.readHeader()
		if err != nil {
			return nil, 0, err
		}
		if size > maxMessage {
			t.refuse(ctx, jsonrpc2.Errorf(jsonrpc2.InvalidRequest, "a message of %d bytes is past the limit of %d MiB", size, maxMessage>>20))
			if err := t.skip(size); err != nil {
				return nil, 0, err
			}
			continue
		}
		body := make([]byte, size)
		if _, err := io.ReadFull(t.in, body); err != nil {
			return nil, 0, err
		}
		msg, err := jsonrpc2.DecodeMessage(body)
		if err == nil {
			return msg, size, nil
		}
		t.refuse(ctx, err)
	}
}

// skip passes over a long message without holding it in memory.
func (t *Transport) skip(size int64) error {
	const end = 4096
	var ends strings.Builder
	_, head := io.CopyN(&ends, t.in, end)
	_, middle := io.CopyN(io.Discard, t.in, size-2*end)
	_, tail := io.CopyN(&ends, t.in, end)
	t.Skipped(ends.String())
	return cmp.Or(head, middle, tail)
}

// readHeader reads through the blank line that follows a Content-Length field
// and returns that length. It looks for the field anywhere in a line, which
// finds the next message after stray bytes or a wrong length.
func (t *Transport) readHeader() (int64, error) {
	const field = "content-length:"
	size := int64(-1)
	for {
		line, err := t.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return 0, err
		}
		line = bytes.ToLower(bytes.TrimSpace(line))
		if len(line) == 0 && size >= 0 {
			return size, nil
		}
		if i := bytes.LastIndex(line, []byte(field)); i >= 0 {
			size, err = strconv.ParseInt(string(bytes.TrimSpace(line[i+len(field):])), 10, 64)
			if err != nil {
				size = -1
			}
		}
	}
}

// refuse answers a message whose id is unknown.
func (t *Transport) refuse(ctx context.Context, why error) {
	_, _ = t.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, why)) // the next write reports a broken output
}

// Write queues msg. Messages leave in the order of the calls.
func (t *Transport) Write(_ context.Context, msg jsonrpc2.Message) (int64, error) {
	body := jsonrpc2.AppendMessage(nil, msg)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err != nil {
		return 0, t.err
	}
	t.queue = append(fmt.Appendf(t.queue, "Content-Length: %d\r\n\r\n", len(body)), body...)
	if !t.writing {
		t.writing, t.drained = true, make(chan struct{})
		go t.drain()
	}
	return int64(len(body)), nil
}

func (t *Transport) drain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.queue) > 0 && t.err == nil {
		frames := t.queue
		t.queue = nil
		t.mu.Unlock()
		_, err := t.out.Write(frames)
		t.mu.Lock()
		t.err = err
	}
	t.writing = false
	close(t.drained)
}

// Flush waits until all that was queued is written.
func (t *Transport) Flush(ctx context.Context) {
	t.mu.Lock()
	drained := t.drained
	t.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}
}

// Close does nothing: the streams belong to whoever made the transport.
func (t *Transport) Close() error { return nil }

// Codec encodes payloads with the protocol package, which knows its unions.
type Codec struct{}

// Marshal encodes v.
func (Codec) Marshal(v any) ([]byte, error) { return protocol.Marshal(v) }

// Unmarshal decodes data into v.
func (Codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }
