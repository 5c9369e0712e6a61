package project

import (
	"io"
	"reflect"
	"sync"
	"time"

	"pillion/engines/langserver"
	"pillion/engines/mcp"
)

// Project is what is kept for one root between jobs. It lasts as long as its Service.
type Project struct {
	*Service
	Root string // with links resolved

	servers         mcp.Pool
	languageServers *langserver.Pool
	shadows         shadows
}

// project returns the project at a resolved root, and opens it if this is its first job.
func (s *Service) project(root string) *Project {
	s.mu.Lock()
	p, open := s.projects[root]
	if !open {
		p = &Project{Service: s, Root: root, languageServers: langserver.NewPool()}
		s.projects[root] = p
	}
	s.mu.Unlock()
	if !open {
		_ = s.Proposals.Prune(time.Now()) // tried again tomorrow
	}
	return p
}

// close ends the project's processes.
func (p *Project) close() {
	p.servers.Close()
	p.languageServers.Close()
	p.shadows.close()
}

// parts holds the long-lived values of the packages above this one, by type.
type parts struct {
	mu     sync.Mutex
	values map[reflect.Type]io.Closer
}

// Part returns the service's one value of the type T, which is made on first use and
// closed with the service, before its projects.
func Part[T any, P interface {
	*T
	io.Closer
}](s *Service) P {
	s.parts.mu.Lock()
	defer s.parts.mu.Unlock()
	key := reflect.TypeFor[T]()
	if s.parts.values[key] == nil {
		s.parts.values[key] = P(new(T))
	}
	return s.parts.values[key].(P)
}
