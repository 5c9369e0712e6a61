// Package project holds what verbs work with: the stores that a process shares,
// what is kept for each workspace, and the one path from a draft to a proposal.
package project

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/engines/agent/session"
	"pillion/engines/failover"
	"pillion/engines/mcp"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// Service is what the jobs of one process share. Making one touches no file.
type Service struct {
	Dirs      config.Paths
	Proposals *proposal.Store
	Sessions  *session.Store
	Cooldowns *failover.Cooldowns

	buffers *workspace.Buffers
	servers mcp.Pool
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
		Cooldowns: failover.OpenCooldowns(dirs.State),
	}
}

// Close ends what the service keeps running between jobs.
func (s *Service) Close() { s.servers.Close() }

// ClearState forgets every cooldown and what was learned of models, and returns how many cooldowns were in force.
func (s *Service) ClearState() (int, error) {
	inForce := len(s.Cooldowns.List())
	return inForce, errors.Join(s.Cooldowns.Clear(), os.RemoveAll(s.Dirs.Lessons()))
}

// Env is what one job runs with. Its settings do not change while it runs.
type Env struct {
	*Service
	Config    *config.Config
	Workspace *workspace.Workspace
	Host      job.Host
	// Cooldowns is nil under "cooldown: off".
	Cooldowns *failover.Cooldowns

	trustedOnce string // a project's command that may run again in this job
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
	if err := s.Proposals.Recover(); err != nil {
		host.Warn(err.Error())
	}
	_ = s.Proposals.Prune(time.Now()) // tried again tomorrow
	e := &Env{Service: s, Config: cfg, Workspace: ws, Host: host}
	if cfg.Cooldown {
		e.Cooldowns = s.Cooldowns
	}
	return e, nil
}

// Warn tells the user of something that went wrong without ending the job.
func (e *Env) Warn(message string) { e.Host.Warn(message) }

// Progress says what the job is doing now.
func (e *Env) Progress(line string) { e.Host.Progress(line) }
