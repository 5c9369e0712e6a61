// Package project holds what verbs work with: the stores that a process shares,
// what is kept for each workspace, and the one path from a draft to a proposal.
package project

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"sync"

	"pillion/commands/config"
	"pillion/engines/agent/session"
	"pillion/engines/failover"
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
	parts   parts

	mu       sync.Mutex
	projects map[string]*Project // by root
}

// NewService returns a service that reads buffers, which may be nil, over the
// disk.
func NewService(buffers *workspace.Buffers) *Service {
	dirs := config.Dirs()
	return &Service{
		Dirs:      dirs,
		Proposals: proposal.OpenStore(filepath.Join(dirs.Data, "proposals")),
		Sessions:  session.OpenStore(filepath.Join(dirs.Data, "sessions")),
		parts:     parts{values: map[reflect.Type]io.Closer{}},
		projects:  map[string]*Project{},
		buffers:   buffers,
		Cooldowns: failover.OpenCooldowns(dirs.State),
	}
}

// ClearState forgets every cooldown and what was learned of models, and returns how many cooldowns were in force.
func (s *Service) ClearState() (int, error) {
	inForce := len(s.Cooldowns.List())
	return inForce, errors.Join(s.Cooldowns.Clear(), os.RemoveAll(s.Dirs.Lessons()))
}

// Close ends what is kept running between jobs. No job may be running.
func (s *Service) Close() {
	s.parts.mu.Lock()
	defer s.parts.mu.Unlock()
	for _, part := range s.parts.values {
		_ = part.Close() // the process is ending
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.projects {
		p.close()
	}
}
