// Package commands holds each thing that pillion can do, once, for all of its
// fronts. A verb is a function of an Env and its arguments; a front supplies
// the Host and shows the result.
package commands

import (
	"context"
	"path/filepath"
	"time"

	"pillion/commands/config"
	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/failover"
	"pillion/engines/mcp"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// Host is what a front gives a job.
type Host interface {
	agent.Observer
	// Ask waits for the user's answer. With no user to ask it returns
	// agent.ErrNobody.
	Ask(context.Context, policy.Question) (policy.Answer, error)
	// Review shows a proposal in the middle of a run, and returns when the user
	// is done with it.
	Review(context.Context, *proposal.Proposal) error
	// Applier returns what writes accepted hunks: the editor, or nil for the disk.
	Applier() proposal.Applier
}

// Service is what the jobs of one process share. Making one touches no file.
type Service struct {
	Dirs      config.Paths
	Proposals *proposal.Store
	Sessions  *session.Store

	buffers   *workspace.Buffers
	cooldowns *failover.Cooldowns
	servers   mcp.Pool
}

// NewService returns a service that reads buffers, which may be nil, over the
// disk.
func NewService(buffers *workspace.Buffers) *Service {
	dirs := config.Dirs()
	return &Service{
		Dirs:      dirs,
		Proposals: proposal.OpenStore(filepath.Join(dirs.Data, "proposals")),
		Sessions:  session.OpenStore(filepath.Join(dirs.Data, "sessions")),
		buffers:   buffers,
		cooldowns: failover.OpenCooldowns(dirs.State),
	}
}

// Close ends what the service keeps running between jobs.
func (s *Service) Close() { s.servers.Close() }

// ClearState forgets every cooldown, and returns how many were in force.
func (s *Service) ClearState() (int, error) {
	return len(s.cooldowns.List()), s.cooldowns.Clear()
}

// Env is what one job runs with. Its settings do not change while it runs.
type Env struct {
	*Service
	Config    *config.Config
	Workspace *workspace.Workspace
	Host      Host
	// Cooldowns is nil under "cooldown: off".
	Cooldowns *failover.Cooldowns

	trustedOnce string // a project's command that may run again in this job
}

// Env returns the environment for a job in the workspace at root.
func (s *Service) Env(root string, cfg *config.Config, host Host) (*Env, error) {
	ws, err := workspace.Open(root, workspace.Options{Buffers: s.buffers, Ignore: cfg.Ignore, AllowSecrets: cfg.AllowSecrets})
	if err != nil {
		return nil, err
	}
	cfg.RememberKeys()
	cfg.Search.With(cfg.ModsSettings).RememberKeys()
	// An accept whose process was killed is settled before anything reads its files.
	if err := s.Proposals.Recover(); err != nil {
		host.Warn(err.Error())
	}
	_ = s.Proposals.Prune(time.Now()) // tried again tomorrow
	e := &Env{Service: s, Config: cfg, Workspace: ws, Host: host}
	if cfg.Cooldown {
		e.Cooldowns = s.cooldowns
	}
	return e, nil
}
