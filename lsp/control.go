package lsp

import (
	"context"
	"errors"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/engines/agent/policy"
	"pillion/lsp/command"
	"pillion/lsp/task"
)

// A viewCommand acts on what only an editor has: its documents, markers and running jobs.
// All else is a verb.
type viewCommand func(context.Context, *server, *protocol.ExecuteCommandParams) (any, error)

func viewCommands() map[string]viewCommand {
	return map[string]viewCommand{
		"review":   decoded("proposal", (*server).openDiff),
		"source":   decoded("proposal", (*server).openSource),
		"approve":  decoded("question", (*server).approve),
		"deny":     decoded("question", (*server).deny),
		"cancel":   decoded("job", (*server).cancel),
		"open":     decoded("job", (*server).openDocument),
		"dismiss":  decoded("job", (*server).dismiss),
		"status":   status,
		"chat":     openChat,
		"send":     send,
		"picture":  decoded("proposal", (*server).openPicture),
		"settings": decoded("", (*server).openSettings),
	}
}

// decoded returns the command that decodes its arguments, in which a lone string is the field bare,
// and calls run.
func decoded[A any](bare string, run func(*server, *request, A) error) viewCommand {
	return func(ctx context.Context, s *server, p *protocol.ExecuteCommandParams) (any, error) {
		var args A
		where, err := command.Decode(p, bare, &args)
		if err != nil {
			return nil, err
		}
		if ref := commands.RefOf(&args); ref != nil {
			jsonrpc2.Async(ctx)
			if err := s.refreshReviews(ctx, ref.ID); err != nil {
				return nil, err
			}
		}
		r, err := s.requestAt(where)
		if err != nil {
			return nil, command.Invalid(p, err)
		}
		return nil, run(s, r, args)
	}
}

func status(ctx context.Context, s *server, _ *protocol.ExecuteCommandParams) (any, error) {
	jsonrpc2.Async(ctx)
	if err := s.refreshReviews(ctx, ""); err != nil {
		return nil, err
	}
	return s.state(), nil
}

func (s *server) approve(_ *request, a command.AnswerArgs) error {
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

func (s *server) deny(r *request, a command.AnswerArgs) error {
	q, err := s.onlyQuestion(a.Question)
	if err != nil {
		return err
	}
	q.task.Answer(q.ID, job.Reply{Answer: policy.Deny, Reason: a.Reason})
	if c := s.chats.At(r.path); c != nil && a.Reason != "" && c.Draft() == a.Reason {
		c.EditDraft(a.Reason, "")
	}
	return nil
}

type taskQuestion struct {
	job.OpenQuestion
	task *task.Task
}

// onlyQuestion returns the open question with an id or, with none, the only one.
func (s *server) onlyQuestion(id string) (taskQuestion, error) {
	var fitting []taskQuestion
	for _, t := range s.tasks.All() {
		for _, q := range t.Status().Questions {
			if id == "" || id == q.ID {
				fitting = append(fitting, taskQuestion{q, t})
			}
		}
	}
	return only(fitting, "open question", id, func(q taskQuestion) (string, string) { return q.ID, q.Detail })
}

// onlyTask returns the task with an id or, with none, the only one that fits.
func (s *server) onlyTask(id, noun string, fits func(*task.Task) bool) (*task.Task, error) {
	var fitting []*task.Task
	for _, t := range s.tasks.All() {
		if fits(t) && (id == "" || id == t.ID) {
			fitting = append(fitting, t)
		}
	}
	return only(fitting, noun, id, func(t *task.Task) (string, string) { return t.ID, t.Title })
}

// cancel ends a job or, given a session and no job, the running turn of that conversation.
func (s *server) cancel(r *request, a command.JobArgs) error {
	if a.Job == "" && r.Session != "" {
		tasks := s.tasks.All()
		oldest := slices.IndexFunc(tasks, func(t *task.Task) bool { return !t.Concluded && t.Session == r.Session })
		if oldest < 0 {
			return errors.New("no job of that conversation is running")
		}
		a.Job = tasks[oldest].ID
	}
	t, err := s.onlyTask(a.Job, "running job", func(t *task.Task) bool { return !t.Concluded })
	if err == nil {
		t.Cancel()
	}
	return err
}

func (s *server) dismiss(_ *request, a command.JobArgs) error {
	t, err := s.onlyTask(a.Job, "finished job", func(t *task.Task) bool { return t.Concluded && (a.Job != "" || !t.Dismissed) })
	if err == nil {
		s.tasks.Dismiss(t.ID)
		s.publisher.wake()
	}
	return err
}
