package langserver

import (
	"context"
	"io"
	"sync"

	"pillion/workspace"
	"pillion/workspace/shadow"
)

// InShadow returns an Opener of places in a shadow, which are opened with o.
func InShadow(s *shadow.Shadow, o shadow.Options) Opener {
	return func(ctx context.Context, programs []string) (Place, error) {
		o := o
		o.Purpose, o.Programs = "diagnostics", programs
		view, err := s.Open(ctx, o)
		if err != nil {
			return nil, err
		}
		return shadowPlace{view}, nil
	}
}

type shadowPlace struct{ *shadow.View }

func (p shadowPlace) Sync(ctx context.Context, d *workspace.Draft) error {
	_, err := p.View.Sync(ctx, d)
	return err
}

func (p shadowPlace) Run(ctx context.Context, c Command) (int, error) {
	process, err := p.Start(shadow.Command{Argv: c.Argv, Dir: c.Dir, Env: c.Env})
	if err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() {
		process.Stop()
		// A daemon that it left could otherwise hold the pipes open.
		_, _ = process.Stdout.Close(), process.Stderr.Close()
	})()
	go func() {
		defer process.Stdin.Close()
		if c.Stdin != nil {
			_, _ = io.Copy(process.Stdin, c.Stdin) // it need not read it all
		}
	}()
	var output sync.WaitGroup
	output.Go(func() { drain(c.Stdout, process.Stdout) })
	output.Go(func() { drain(c.Stderr, process.Stderr) })
	exit, err := process.Wait()
	output.Wait()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return exit.ExitCode, err
}

// drain copies a pipe to w, which may be nil, and closes the pipe.
func drain(w io.Writer, pipe io.ReadCloser) {
	defer pipe.Close()
	if w == nil {
		w = io.Discard
	}
	_, _ = io.Copy(w, pipe) // output that is cut short does not parse
}
