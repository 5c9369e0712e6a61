package project

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"pillion/engines/langserver"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// shadows is what a project keeps of its shadows between jobs.
type shadows struct {
	mu       sync.Mutex
	settings string // that shadow was made with
	shadow   *shadow.Shadow
	// whole is the project that the workspace is a part of, and wholeShadow makes views of it. Both are nil until they are needed.
	whole       *workspace.Workspace
	wholeShadow *shadow.Shadow
	shells      map[string]*shell.Shell // by name
	loans       map[string]*loan        // likewise
}

// close ends the processes of every shell.
func (s *shadows) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sh := range s.shells {
		sh.Close()
	}
}

// ShadowsDir returns the folder of the cache that shadows use.
func (e *Env) ShadowsDir() string { return filepath.Join(e.Dirs.Cache, "shadows") }

// NewShadow returns what makes views of the workspace. Jobs with the same settings
// share one, and so share what it has learned of the tree.
func (e *Env) NewShadow() *shadow.Shadow {
	e.shadows.mu.Lock()
	defer e.shadows.mu.Unlock()
	settings := fmt.Sprintf("%q %q %q", e.Config.Shadow, e.Config.Ignore, e.Config.AllowSecrets)
	if e.shadows.settings != settings {
		e.shadows.settings, e.shadows.whole = settings, nil
		e.shadows.shadow = shadow.New(e.Workspace, e.ShadowsDir(), shadow.Mechanism(e.Config.Shadow))
	}
	return e.shadows.shadow
}

// wholeProject returns the workspace in which language servers run, and its shadow. If the
// user's workspace is only a subfolder of a project, that is the project.
func (e *Env) wholeProject() (*workspace.Workspace, *shadow.Shadow) {
	own := e.NewShadow()
	e.shadows.mu.Lock()
	defer e.shadows.mu.Unlock()
	if e.shadows.whole == nil {
		root := langserver.ProjectRoot(e.Workspace.Root(), own.Top())
		e.shadows.whole, e.shadows.wholeShadow = e.Workspace, own
		options := workspace.Options{Buffers: e.Workspace.Buffers(), Ignore: e.Config.Ignore, AllowSecrets: e.Config.AllowSecrets}
		if whole, err := workspace.Open(root, options); err == nil && root != e.Workspace.Root() {
			e.shadows.whole, e.shadows.wholeShadow = whole, shadow.New(whole, e.ShadowsDir(), shadow.Mechanism(e.Config.Shadow))
		}
	}
	return e.shadows.whole, e.shadows.wholeShadow
}

// NewShell returns a shell, which the caller must close. With a name, what it installs outlasts it.
func (e *Env) NewShell(o shadow.Options) *shell.Shell {
	return shell.New(e.NewShadow(), o, filepath.Join(e.ShadowsDir(), "installs", o.Name+".json"))
}

// AgentShell returns the shell of the conversation with an id, which may be empty.
// It is last, if that is the shell which the conversation had, and the settings still fit it.
func (e *Env) AgentShell(id string, last *shell.Shell) *shell.Shell {
	current := e.NewShadow()
	if last != nil && last.Shadow() == current {
		return last
	}
	if last != nil {
		last.Close()
	}
	sh := e.NewShell(agentOptions(id))
	if id != "" {
		e.shadows.mu.Lock()
		defer e.shadows.mu.Unlock()
		if e.shadows.shells == nil {
			e.shadows.shells = map[string]*shell.Shell{}
		}
		e.shadows.shells[id] = sh
	}
	return sh
}

// CloseShell closes a shell from AgentShell or NamedShell for good. The project then forgets it.
func (p *Project) CloseShell(sh *shell.Shell) {
	sh.Close()
	p.shadows.mu.Lock()
	defer p.shadows.mu.Unlock()
	if name := sh.Options().Name; p.shadows.shells[name] == sh {
		delete(p.shadows.shells, name)
	}
}

func agentOptions(name string) shadow.Options {
	return shadow.Options{Purpose: "agent", Name: name, Env: shell.Unattended(), MayExpose: true}
}

// WithShell returns a copy of e whose checks run against what sh has installed.
func (e *Env) WithShell(sh *shell.Shell) *Env {
	other := *e
	other.Shell = sh
	return &other
}

// shellRecord names the shell in which a proposal's packages were installed.
type shellRecord struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose"`
	User    bool   `json:"user"`
}

func (e *Env) shellRecordFile(p *proposal.Proposal) string {
	return filepath.Join(e.ShadowsDir(), "installs", "proposal-"+p.ID+".json")
}

// recordShell notes that a proposal needs the packages in e's shell. If that fails,
// a later check says that they are not installed.
func (e *Env) recordShell(p *proposal.Proposal) {
	if !e.Shell.Fetched() || e.Shell.Options().Name == "" {
		return
	}
	o := e.Shell.Options()
	data, _ := json.Marshal(shellRecord{Name: o.Name, Purpose: o.Purpose, User: o.User})
	_ = os.MkdirAll(filepath.Dir(e.shellRecordFile(p)), 0o700)
	_ = os.WriteFile(e.shellRecordFile(p), data, 0o600)
	pruneRecords(filepath.Dir(e.shellRecordFile(p)))
}

// pruneRecords removes the records of installs that the cache has long dropped.
func pruneRecords(dir string) {
	const oldest = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > oldest {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// ShellOf returns the shell that holds a proposal's packages, or nil. Call release when done with it.
func (e *Env) ShellOf(p *proposal.Proposal) (sh *shell.Shell, release func()) {
	var record shellRecord
	data, err := os.ReadFile(e.shellRecordFile(p))
	if err != nil || json.Unmarshal(data, &record) != nil {
		return nil, func() {}
	}
	options := agentOptions(record.Name)
	options.Purpose, options.User = record.Purpose, record.User
	return e.shadows.borrow(record.Name, e.NewShell(options))
}

// A loan is a shell that jobs share for a while. Only one shell at a time can hold the packages of a name.
type loan struct {
	shell *shell.Shell
	jobs  int
}

// borrow returns the shell of a name that is in use, or else unused.
func (s *shadows) borrow(name string, unused *shell.Shell) (sh *shell.Shell, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sh := s.shells[name]; sh != nil && sh.IsOpen() {
		return sh, func() {}
	}
	if s.loans == nil {
		s.loans = map[string]*loan{}
	}
	if s.loans[name] == nil {
		s.loans[name] = &loan{shell: unused}
	}
	l := s.loans[name]
	l.jobs++
	return l.shell, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		l.jobs--
		if l.jobs == 0 {
			l.shell.Close()
			delete(s.loans, name)
		}
	}
}
