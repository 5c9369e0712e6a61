package shadow

import (
	"context"
	"slices"
)

// Live runs c on the user's own files, with its Output rewritten as for a model.
// It has no environment but c.Env.
func (s *Shadow) Live(ctx context.Context, c Command) (Exit, error) {
	found, err := s.survey.run(ctx)
	if err != nil {
		return Exit{}, err
	}
	out := &lineWriter{w: c.Output, redactor: newRedactor(s.ws, secretFiles{shown: slices.Clone(found.secrets)}, c.Scrub)}
	out.redactor.secrets() // read now, since the command may move the files
	l := c.launchAt(relocation{s.ws.Root(), s.ws.Root()}, nil)
	p, err := startProcess(c, l, out, func(l launch) (child, error) { return startHelper(plan{}, l) })
	if err != nil {
		return Exit{}, err
	}
	return p.await(ctx, c.Timeout)
}
