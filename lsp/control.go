package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/policy"
)

// A viewCommand acts on what only an editor has: its documents, markers and running jobs.
// All else is a verb.
type viewCommand func(context.Context, *server, *protocol.ExecuteCommandParams) (any, error)

func viewCommands() map[string]viewCommand {
	return map[string]viewCommand{
		"review":  locked("proposal", (*server).review),
		"source":  locked("proposal", (*server).source),
		"approve": locked("question", (*server).approve),
		"deny":    locked("question", (*server).deny),
		"cancel":  locked("job", (*server).cancel),
		"open":    locked("job", (*server).openDocument),
		"dismiss": locked("job", (*server).dismiss),
		"status":  status,
	}
}

// locked returns the command that decodes its arguments, in which a lone string is the field bare,
// and calls run with s.mu held.
func locked[A any](bare string, run func(*server, *request, A) error) viewCommand {
	return func(ctx context.Context, s *server, p *protocol.ExecuteCommandParams) (any, error) {
		var args A
		where, err := decodeArguments(p, bare, &args)
		if err != nil {
			return nil, err
		}
		if ref := commands.RefOf(&args); ref != nil {
			jsonrpc2.Async(ctx)
			if err := s.refreshReviews(ctx, ref.ID); err != nil {
				return nil, err
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		r, err := s.requestAt(where)
		if err != nil {
			return nil, invalid(p, err)
		}
		return nil, run(s, r, args)
	}
}

func status(ctx context.Context, s *server, _ *protocol.ExecuteCommandParams) (any, error) {
	jsonrpc2.Async(ctx)
	if err := s.refreshReviews(ctx, ""); err != nil {
		return nil, err
	}
	return s.snapshot(), nil
}

func (s *server) review(r *request, ref project.HunkRef) error {
	v, err := s.chosen(r, &ref)
	if err != nil {
		return err
	}
	s.showLater(func() (at place, err error) {
		at.path, at.line, err = s.writeDiff(v, append(ref.Hunks, 0)[0])
		return at, err
	})
	return nil
}

func (s *server) source(r *request, ref project.HunkRef) error {
	v, err := s.chosen(r, &ref)
	if err != nil {
		return err
	}
	h := v.hunks[append(ref.Hunks, 1)[0]-1]
	if stamp := v.stamps[h.path]; !stamp.disk.exists && stamp.mapper == nil {
		return fmt.Errorf("there is no %s now", h.Path)
	}
	s.showLater(func() (place, error) { return place{h.path, h.Line}, nil })
	return nil
}

type answerArgs struct {
	Question string `json:"question,omitempty"`
	Always   bool   `json:"always,omitempty"` // with approve
	Reason   string `json:"reason,omitempty"` // with deny
}

func questionText(q job.OpenQuestion) string { return q.Title + ": " + exactly(q.Detail) }

func (s *server) approve(_ *request, a answerArgs) error {
	q, err := s.onlyQuestion(a.Question)
	switch {
	case err != nil:
		return err
	case !a.Always:
		q.task.Answer(q.ID, job.Reply{Answer: policy.AllowOnce})
	case q.Always == "":
		return errors.New("that question can only be approved once")
	default:
		q.task.Answer(q.ID, job.Reply{Answer: policy.AllowAlways})
	}
	return nil
}

func (s *server) deny(_ *request, a answerArgs) error {
	q, err := s.onlyQuestion(a.Question)
	if err == nil {
		q.task.Answer(q.ID, job.Reply{Answer: policy.Deny, Reason: a.Reason})
	}
	return err
}

type taskQuestion struct {
	job.OpenQuestion
	task *task
}

// onlyQuestion returns the open question with an id or, with none, the only one.
func (s *server) onlyQuestion(id string) (taskQuestion, error) {
	var fitting []taskQuestion
	for _, t := range s.tasks {
		for _, q := range t.Status().Questions {
			if id == "" || id == q.ID {
				fitting = append(fitting, taskQuestion{q, t})
			}
		}
	}
	return only(fitting, "open question", id, func(q taskQuestion) (string, string) { return q.ID, q.Detail })
}

type jobArgs struct {
	Job string `json:"job,omitempty"`
}

// onlyTask returns the task with an id or, with none, the only one that fits.
func (s *server) onlyTask(id, noun string, fits func(*task) bool) (*task, error) {
	var fitting []*task
	for _, t := range s.tasks {
		if fits(t) && (id == "" || id == t.ID) {
			fitting = append(fitting, t)
		}
	}
	return only(fitting, noun, id, func(t *task) (string, string) { return t.ID, t.title })
}

// cancel ends a job or, given a session and no job, the running turn of that conversation.
func (s *server) cancel(r *request, a jobArgs) error {
	if a.Job == "" && r.Session != "" {
		oldest := slices.IndexFunc(s.tasks, func(t *task) bool { return !t.concluded && t.Session == r.Session })
		if oldest < 0 {
			return errors.New("no job of that conversation is running")
		}
		a.Job = s.tasks[oldest].ID
	}
	t, err := s.onlyTask(a.Job, "running job", func(t *task) bool { return !t.concluded })
	if err == nil {
		t.Cancel()
	}
	return err
}

func (s *server) dismiss(_ *request, a jobArgs) error {
	t, err := s.onlyTask(a.Job, "finished job", func(t *task) bool { return t.concluded && (a.Job != "" || !t.dismissed) })
	if err == nil {
		t.dismissed = true
		s.publisher.wake()
	}
	return err
}

// openDocument opens the only unread document, or else the latest.
func (s *server) openDocument(_ *request, a jobArgs) error {
	has := func(t *task) bool { return t.concluded && t.document != "" }
	unread := func(t *task) bool { return has(t) && (a.Job != "" || !t.dismissed) }
	if a.Job == "" && !slices.ContainsFunc(s.tasks, unread) {
		for _, t := range s.tasks {
			if has(t) {
				a.Job = t.ID
			}
		}
	}
	t, err := s.onlyTask(a.Job, "job with a document", unread)
	if err != nil {
		return err
	}
	t.dismissed = true
	s.publisher.wake()
	s.showLater(func() (place, error) { return place{path: t.document}, nil })
	return nil
}
