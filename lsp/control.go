package lsp

import (
	"errors"
	"slices"

	"pillion/commands/job"
	"pillion/engines/agent/policy"
)

// The commands on jobs and their questions. Each is called with s.mu held.

func questionText(q job.OpenQuestion) string { return q.Title + ": " + exactly(q.Detail) }

// answer returns the handler of approve or deny.
func answer(allow bool) func(*server, *request) (any, error) {
	return func(s *server, a *request) (any, error) {
		type open struct {
			job.OpenQuestion
			task *task
		}
		var fitting []open
		for _, t := range s.tasks {
			for _, q := range t.Status().Questions {
				if a.Question == "" || a.Question == q.ID {
					fitting = append(fitting, open{q, t})
				}
			}
		}
		q, err := only(fitting, "open question", a.Question, func(q open) (string, string) { return q.ID, q.Detail })
		switch {
		case err != nil:
			return nil, err
		case !allow:
			q.task.Answer(q.ID, policy.Deny)
		case !a.Always:
			q.task.Answer(q.ID, policy.AllowOnce)
		case q.Always == "":
			return nil, errors.New("that question can only be approved once")
		default:
			q.task.Answer(q.ID, policy.AllowAlways)
		}
		return nil, nil
	}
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

func (s *server) cancel(a *request) (any, error) {
	t, err := s.onlyTask(a.Job, "running job", func(t *task) bool { return !t.concluded })
	if err == nil {
		t.Cancel()
	}
	return nil, err
}

func (s *server) dismiss(a *request) (any, error) {
	t, err := s.onlyTask(a.Job, "finished job", func(t *task) bool { return t.concluded && (a.Job != "" || !t.dismissed) })
	if err == nil {
		t.dismissed = true
		s.publisher.wake()
	}
	return nil, err
}

// openDocument opens the only unread document, or else the latest.
func (s *server) openDocument(a *request) (any, error) {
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
		return nil, err
	}
	t.dismissed = true
	s.publisher.wake()
	s.showLater(func() (place, error) { return place{path: t.document}, nil })
	return nil, nil
}
