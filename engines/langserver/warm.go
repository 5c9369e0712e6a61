package langserver

import (
	"context"
	"slices"
)

// Warm starts the programs for some files in the background, so that a verdict
// finds them loaded. It returns at once, and asks the user nothing.
func (c *Client) Warm(files ...string) {
	if !c.Settings.Diagnostics || len(files) == 0 {
		return
	}
	quiet := *c
	quiet.Trust = nil
	languages := c.Settings.languages()
	c.Pool.mu.Lock()
	defer c.Pool.mu.Unlock()
	for _, file := range files {
		l := languageOf(languages, file)
		if l == nil || !l.isSource(file) || c.Pool.warming[l.name] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(c.Pool.ctx)
		c.Pool.warming[l.name] = cancel
		go quiet.warm(ctx, languages, l, c.wide(file))
	}
}

// warm has a program check a file as it is. A failure is left for the verdict to meet and report.
func (c *Client) warm(ctx context.Context, languages []*language, l *language, file string) {
	programs := slices.DeleteFunc(l.installedFor(c.Workspace.Root(), file), func(p installed) bool { return p.syntaxOnly })
	if len(programs) == 0 {
		return
	}
	// The place is opened and filled in any case: whoever interrupts needs it next.
	limited, v, err := c.enter(context.WithoutCancel(ctx), languages)
	if err != nil {
		return
	}
	defer v.leave()
	if s := v.servers[l.name]; ctx.Err() != nil || s != nil && s.alive() {
		return
	}
	t, err := v.show(limited, c.Workspace.NewDraft())
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { v.cancel(nil) })()
	program, err := v.choose(limited, l, programs)
	if err != nil || !t.has(file) {
		return
	}
	found, err := program.check(limited, []string{file})
	if err != nil {
		return
	}
	v.baselineOf(l, program, t).add([]string{file}, found)
	if !program.wholeProject {
		v.imports.importers(t, l, t.sources(l)) // reads every file's imports, which are remembered
	}
}

// interruptWarming has the warm-ups give up the pool. Their servers go on loading.
func (p *Pool) interruptWarming() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cancel := range p.warming {
		cancel()
	}
}
