package project

import (
	"context"
	"errors"
	"sync"
	"time"

	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/engines/shell"
	"pillion/workspace"
)

// Env is what one job runs with: a project, one version of the settings, and a host.
type Env struct {
	*Project
	Config *config.Config
	// Workspace is the project's files, with what these settings ignore and allow.
	Workspace *workspace.Workspace
	Host      job.Host
	// Emit reports to the host. In a conversation it also stores.
	Emit event.Sink
	// Cooldowns is nil under "cooldown: off".
	Cooldowns *failover.Cooldowns

	// Shell, if set, holds the packages that the job's commands have installed.
	Shell *shell.Shell
	// CodeApproved says that the user has asked for the check to run on this very code.
	CodeApproved bool

	diagnosed   diagnosis
	trustedOnce string // a command that may run again in this job
	// networkOnce and networkRefused are the user's answer about the check, which holds for this job.
	networkOnce, networkRefused bool
}

// Env returns the environment for a job in the workspace at root.
func (s *Service) Env(root string, cfg *config.Config, host job.Host) (*Env, error) {
	ws, err := workspace.Open(root, workspace.Options{Buffers: s.buffers, Ignore: cfg.Ignore, AllowSecrets: cfg.AllowSecrets})
	if err != nil {
		return nil, err
	}
	cfg.RememberKeys()
	cfg.Search.With(cfg.ModsSettings).RememberKeys()
	// An accept whose process was killed is settled before anything reads its files.
	recoveryErr := s.Proposals.Recover()
	e := &Env{Project: s.project(ws.Root()), Config: cfg, Workspace: ws, Host: host, Emit: numbered(host)}
	if recoveryErr != nil {
		e.Warn(recoveryErr.Error())
	}
	if cfg.Cooldown {
		e.Cooldowns = s.Cooldowns
	}
	return e, nil
}

// numbered returns the sink of a job that is in no conversation.
func numbered(host job.Host) event.Sink {
	var mu sync.Mutex
	seq := 0
	return func(data event.Data) {
		mu.Lock()
		defer mu.Unlock()
		seq++
		host.Emit(event.Event{Seq: seq, Time: time.Now().UTC(), Data: data})
	}
}

// WithSink returns a copy of e that reports to emit.
func (e *Env) WithSink(emit event.Sink) *Env {
	other := *e
	other.Emit = emit
	return &other
}

// Warn tells the user of something that went wrong without ending the job.
func (e *Env) Warn(message string) { e.Emit.Warn(secret.Hide(message)) }

// Progress says what the job is doing now.
func (e *Env) Progress(line string) { e.Emit.Progress(line) }

// Question asks the user, and reports their reply as an event. With nobody to ask it
// returns agent.ErrNobody.
func (e *Env) Question(ctx context.Context, q policy.Question) (job.Reply, error) {
	asker, ok := e.Host.(job.Asker)
	if !ok {
		return job.Reply{}, agent.ErrNobody
	}
	call := tools.CallID(ctx)
	reply, err := asker.Ask(ctx, job.Question{Question: q, Call: call})
	if err == nil {
		allowed := reply.Answer == policy.AllowOnce || reply.Answer == policy.AllowAlways
		e.Emit(event.Answered{Call: call, Title: q.Title, Detail: secret.Hide(q.Detail), Allowed: allowed, Reason: secret.Hide(reply.Reason)})
	}
	return reply, err
}

// Ask is Question as a policy.Asker.
func (e *Env) Ask(ctx context.Context, q policy.Question) (policy.Answer, error) {
	reply, err := e.Question(ctx, q)
	return reply.Answer, err
}

// HasModel reports whether a model is set up, or can be found. It may still not work.
func (e *Env) HasModel(ctx context.Context) bool {
	_, err := llm.Connect(ctx, e.Config.Settings, e.Cooldowns)
	return !errors.Is(err, llm.ErrNoModel)
}
