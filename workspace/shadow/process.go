package shadow

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

const (
	// drain is how long output is awaited once a command has exited. A daemon that
	// it started may hold the pipe open for ever.
	drain = 500 * time.Millisecond
	// grace is the time between asking a command to stop and killing it.
	grace = 2 * time.Second
)

// Exit is how a command ended.
type Exit struct {
	// ExitCode is 128 plus the signal's number if a signal ended the command.
	ExitCode int
	TimedOut bool
	// LeftRunning says that it had processes in its background, which were ended with it.
	LeftRunning bool
	// Redacted says that a stand-in took the place of a secret in its Output.
	Redacted bool
	Duration time.Duration
}

// child is a started command, with the processes of its group.
type child interface {
	stop()
	kill()
	// wait returns once the command has exited. It is called once.
	wait() (Exit, error)
}

// Process is a command that has started.
type Process struct {
	// The pipes are set if the Command has no Output. The caller closes them.
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser

	child child
	done  chan struct{}
	exit  Exit
	err   error
}

// Start starts c in the view as it is. It runs until it exits, is stopped, or the
// view closes. A program that is missing exits with status 127.
func (s *View) Start(c Command) (*Process, error) {
	s.mu.Lock()
	s.lasting = s.lasting || c.Harvest
	s.mu.Unlock()
	return s.start(c)
}

func (s *View) start(c Command) (*Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	if c.Harvest {
		s.scrub = c.Scrub
		s.originals.collect()
	}
	l := c.launchAt(relocation{s.ws.Root(), s.backend.root()}, environ(s.options.Env))
	l.Network = l.Network || s.options.Network
	if c.Guest {
		for _, rel := range s.secrets.hidden {
			l.secrets = append(l.secrets, filepath.Join(s.ws.Root(), rel))
		}
	}
	if s.Sealed() && !l.Network {
		l.Env = WithoutAddressLogins(l.Env)
	}
	out := &lineWriter{w: c.Output, relocation: relocation{s.backend.root(), s.ws.Root()}, scrub: c.Scrub}
	if !s.options.User {
		out.redactor = newRedactor(s.ws, s.secrets, c.Scrub)
	}
	p, err := startProcess(c, l, out, s.backend.start)
	if err != nil {
		return nil, err
	}
	s.processes[p] = true
	go func() {
		<-p.done
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.processes, p)
	}()
	return p, nil
}

// startProcess connects the streams of c, and has start carry out l.
func startProcess(c Command, l launch, out *lineWriter, start func(launch) (child, error)) (*Process, error) {
	if len(l.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	p := &Process{done: make(chan struct{})}
	var pipes plumbing
	defer closeAll(&pipes.theirs)
	var output *os.File
	terminal, isFile := c.Output.(*os.File)
	switch {
	case c.Output == nil:
		l.streams[0], p.Stdin = pipes.toCommand()
		l.streams[1], p.Stdout = pipes.fromCommand()
		l.streams[2], p.Stderr = pipes.fromCommand()
	case c.Terminal && isFile:
		l.streams = [3]*os.File{pipes.input(c.Stdin), terminal, terminal}
	default:
		l.streams[0] = pipes.input(c.Stdin)
		l.streams[1], output = pipes.fromCommand()
		l.streams[2] = l.streams[1]
	}
	began := time.Now()
	err := pipes.err
	if err == nil {
		p.child, err = start(l)
	}
	if err != nil {
		closeAll(&pipes.ours)
		return nil, err
	}
	copied := copyOutput(out, output)
	go func() {
		defer close(p.done)
		p.exit, p.err = p.child.wait()
		p.exit.Duration = time.Since(began)
		if output != nil {
			_ = output.SetReadDeadline(time.Now().Add(drain)) // Windows has none, but its job ends every writer
		}
		<-copied
		p.exit.Redacted = out.redactor != nil && out.redactor.redacted
	}()
	return p, nil
}

// copyOutput passes on what comes through a pipe, which may be nil. The channel closes after the last of it.
func copyOutput(out *lineWriter, pipe *os.File) <-chan struct{} {
	copied := make(chan struct{})
	if pipe == nil {
		close(copied)
		return copied
	}
	go func() {
		defer pipe.Close()
		_, _ = io.Copy(out, pipe)
		// A slow reader may have used up the time, with the end of the output still in the pipe.
		_ = pipe.SetReadDeadline(time.Now().Add(drain / 10))
		_, _ = io.Copy(out, pipe)
		out.flush()
		close(copied)
		_ = pipe.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, pipe) // a daemon would die of a closed pipe
	}()
	return copied
}

// Done is closed once the process has exited and all its Output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns how the process ended. It fails only if the view did.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

// Stop asks the process and its descendants to end, kills them after two seconds, and waits.
func (p *Process) Stop() {
	select {
	case <-p.done:
		return
	default:
	}
	p.child.stop()
	select {
	case <-p.done:
	case <-time.After(grace):
		p.child.kill()
		<-p.done
	}
}

// await is Wait, but stops the process when ctx ends or the time is up.
func (p *Process) await(ctx context.Context, timeout time.Duration) (Exit, error) {
	var timeUp <-chan time.Time
	if timeout > 0 {
		timeUp = time.After(timeout)
	}
	select {
	case <-p.done:
		return p.Wait()
	case <-ctx.Done():
		p.Stop()
		return p.exit, context.Cause(ctx)
	case <-timeUp:
		p.Stop()
		exit := p.exit
		exit.TimedOut = true
		return exit, nil
	}
}

// plumbing makes a command's pipes, and keeps the first error.
type plumbing struct {
	ours, theirs []*os.File
	err          error
}

func (p *plumbing) toCommand() (theirs, ours *os.File) {
	theirs, ours, err := os.Pipe()
	p.keep(theirs, ours, err)
	return theirs, ours
}

func (p *plumbing) fromCommand() (theirs, ours *os.File) {
	ours, theirs, err := os.Pipe()
	p.keep(theirs, ours, err)
	return theirs, ours
}

func (p *plumbing) keep(theirs, ours *os.File, err error) {
	p.theirs = append(p.theirs, theirs)
	p.ours = append(p.ours, ours)
	p.err = errors.Join(p.err, err)
}

// input returns a file that reads as r does, which may be nil.
func (p *plumbing) input(r io.Reader) *os.File {
	if file, ok := r.(*os.File); ok {
		return file
	}
	if r == nil { // not an empty pipe, which programs such as rg would search
		null, err := os.Open(os.DevNull)
		p.keep(null, nil, err)
		return null
	}
	theirs, ours := p.toCommand()
	go func() {
		defer ours.Close()
		_, _ = io.Copy(ours, r) // the command need not read it all
	}()
	return theirs
}

func closeAll(files *[]*os.File) {
	for _, file := range *files {
		_ = file.Close() // also safe for nil
	}
}
