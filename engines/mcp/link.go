package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/engines/httpx"
	"pillion/engines/proc"
)

const (
	maxMessage = 64 << 20
	// farewell is how long a server has to leave by itself once its input ends.
	farewell = 300 * time.Millisecond
)

// link is one session, with the process behind it if there is one.
type link struct {
	session *sdk.ClientSession
	stop    context.CancelFunc // ends the process, or the open requests
	done    chan struct{}      // closed when the session has ended

	remote *signed       // nil with a process
	exited chan struct{} // nil without a process
	exit   error         // why it ended; set before exited is closed
}

// dial starts a session that outlives ctx, which only bounds the start.
func dial(ctx context.Context, name string, s Server, f folders, progress func(token any)) (*link, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	l := &link{stop: stop, done: make(chan struct{})}
	transport, err := l.transport(life, name, s, f)
	if err != nil {
		stop()
		return nil, err
	}
	// No capabilities are offered. Given roots, the filesystem server would use
	// them in place of the folders that the user chose.
	client := sdk.NewClient(&sdk.Implementation{Name: "pillion", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
			progress(req.Params.ProgressToken)
		},
	})
	inTime := context.AfterFunc(ctx, stop)
	l.session, err = client.Connect(life, transport, nil)
	if !inTime() {
		err = context.Cause(ctx)
	} else {
		err = l.explain(err)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	go func() {
		_ = l.session.Wait() // the next request reports why
		close(l.done)
	}()
	return l, nil
}

func (l *link) transport(life context.Context, name string, s Server, f folders) (sdk.Transport, error) {
	if s.Kind() == "stdio" {
		return l.spawn(life, s, f)
	}
	shared, err := httpx.Client("")
	if err != nil {
		return nil, err
	}
	client := *shared
	l.remote = &signed{next: shared.Transport, name: name, server: s, tokens: tokenFileOf(f.tokens, s)}
	client.Transport = l.remote
	if s.Kind() == "sse" {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: &client, MaxEventSize: maxMessage}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: &client, MaxEventSize: maxMessage, DisableStandaloneSSE: true}, nil
}

func (l *link) spawn(life context.Context, s Server, f folders) (sdk.Transport, error) {
	cmd, err := s.command(f)
	if err != nil {
		return nil, err
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	l.exited = make(chan struct{})
	go func() {
		_, err := proc.Run(life, cmd, proc.Options{MaxOutput: 8 << 10})
		l.exit = cmp.Or(err, errors.New("it exited"))
		close(l.exited)
		stdin.Close()
		stdout.Close()
	}()
	return &sdk.IOTransport{Reader: onlyJSON(output), Writer: requests, MaxLineLength: maxMessage}, nil
}

// onlyJSON drops the banners and log lines that servers print among their messages.
func onlyJSON(output io.Reader) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		lines := bufio.NewScanner(output)
		lines.Buffer(nil, maxMessage)
		lines.Split(longLines())
		for lines.Scan() {
			line := bytes.TrimSpace(lines.Bytes())
			if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) {
				// With the session gone this fails, and the output is just drained.
				_, _ = w.Write(line)
				_, _ = w.Write([]byte("\n"))
			}
		}
		err := lines.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf("its message is larger than the limit of %d MiB", maxMessage>>20)
		}
		w.CloseWithError(err)
		_, _ = io.Copy(io.Discard, output)
	}()
	return r
}

// longLines is bufio.ScanLines, but searches each byte once, however many reads
// a line takes.
func longLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// explain replaces a closed connection by the reason that the process gave, and a refusal by its remedy.
func (l *link) explain(err error) error {
	if err == nil {
		return nil
	}
	if l.remote != nil && l.remote.unauthorized.Load() {
		return l.remote.refusal()
	}
	select {
	case <-l.exited:
		return l.exit
	default:
		return err
	}
}

func (l *link) ended() bool {
	select {
	case <-l.done:
		return true
	case <-l.exited:
		return true
	default:
		return false
	}
}

func (l *link) close() {
	defer time.AfterFunc(farewell, l.stop).Stop()
	if l.session != nil {
		l.session.Close()
	}
	if l.exited != nil {
		<-l.exited
	}
	l.stop()
}
