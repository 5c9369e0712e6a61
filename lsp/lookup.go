package lsp

import (
	"context"
	"errors"
	"strings"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/engines/search"
)

// The commands that need no agent. Each is called with s.mu held.

func (s *server) search(a *request) (any, error) {
	query := strings.TrimSpace(a.Query)
	if query == "" && a.doc != nil && a.Range != nil {
		start, end := a.doc.Span(*a.Range)
		query = strings.TrimSuffix(prose.Line(a.doc.Text[start:end], maxQuery), "…")
	}
	if query == "" {
		return nil, errors.New(`say what to search for: pillion.search "…"`)
	}
	if search.IsURL(query) {
		a.URL, a.Query = query, ""
		return s.fetch(a)
	}
	return s.start(a.task("search", query), reading("results ready", commands.Search, commands.SearchArgs{Query: query})), nil
}

// maxQuery is how much of a selection or an error is searched for, in characters.
const maxQuery = 300

func (s *server) fetch(a *request) (any, error) {
	if strings.TrimSpace(a.URL) == "" {
		return nil, errors.New(`say what to read: pillion.fetch "https://…"`)
	}
	args := commands.FetchArgs{URL: a.URL, Query: a.Query}
	if a.Query == "" {
		args.MaxChars = new(0) // a buffer has room for the whole page
	}
	return s.start(a.task("fetch", a.URL), reading("page ready", commands.Fetch, args)), nil
}

// reading returns the job of a verb whose result is there to be read.
func reading[A any, R commands.Result](ready string, verb func(context.Context, *project.Env, A) (R, error), args A) taskFunc {
	return func(ctx context.Context, e *project.Env, t *task) (out outcome, err error) {
		result, err := verb(ctx, e, args)
		if err != nil {
			return out, err
		}
		out.message = ready + ": " + t.title
		err = t.keep(&out, result.Markdown())
		return out, err
	}
}

func (s *server) stage(a *request) (any, error) {
	if strings.TrimSpace(a.Command) == "" {
		return nil, errors.New(`say what to run: pillion.stage "…"`)
	}
	args := commands.StageArgs{Command: a.Command, Prompt: a.Prompt, Title: a.Title, FromProject: a.Project}
	return s.start(a.task("stage", a.Command), func(ctx context.Context, e *project.Env, t *task) (out outcome, err error) {
		result, err := commands.Stage(ctx, e, args)
		if result == nil {
			return out, err
		}
		if result.Proposal != nil {
			out.proposal = result.Proposal.ID
		} else {
			out.message = "nothing was changed by: " + t.title
		}
		if strings.TrimSpace(result.Output) != "" {
			err = errors.Join(err, t.keep(&out, result.Markdown()))
		}
		return out, err
	}), nil
}
