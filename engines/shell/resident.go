package shell

import (
	"context"
	"errors"
	"strings"
	"time"

	"pillion/workspace"
	"pillion/workspace/shadow"
)

// A resident is a program, such as another agent, that stays in a shell and runs commands of its own there.

// ResidentEnviron is Unattended without the logins in URLs, since a resident has the network unasked. It keeps a proxy's.
func ResidentEnviron() []string {
	env := Unattended()
	clean := shadow.WithoutAddressLogins(env)
	for i, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); strings.HasSuffix(strings.ToLower(name), "_proxy") {
			clean[i] = entry
		}
	}
	return clean
}

// Sync makes the shell's view read as d does, and returns it. Packages that d
// no longer asks for cost the shell its view, and a resident has then ended.
func (s *Shell) Sync(ctx context.Context, d *workspace.Draft) (*shadow.View, error) {
	view, _, err := s.prepare(ctx, d, false)
	if err != nil {
		return nil, err
	}
	_, err = view.Sync(ctx, d)
	if errors.Is(err, shadow.ErrClosed) {
		s.Close() // so that the next call gets another
	}
	return view, err
}

// StartResident starts a resident with pipes. Call Sync first.
func (s *Shell) StartResident(argv, env []string) (*shadow.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.view == nil {
		return nil, shadow.ErrClosed
	}
	process, err := s.view.Start(shadow.Command{Argv: argv, Env: env, Guest: true, Harvest: true, Scrub: Scrubber()})
	if err == nil { // so that the view is not closed under it
		s.background = append(s.background, &Background{ID: len(s.background) + 1, Command: Spell(argv), process: process})
	}
	return process, err
}

// Harvest adds to d what a resident has changed. The commands are those that it has run with success since the last call.
func (s *Shell) Harvest(d *workspace.Draft, commands ...string) (shadow.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.view == nil {
		return shadow.Report{}, shadow.ErrClosed
	}
	report, err := s.view.Harvest(d)
	var succeeded Result
	succeeded.Mechanism, _ = s.view.Mechanism()
	for _, command := range commands {
		s.installs.note(shadow.Command{Script: command}, d, succeeded, time.Now())
	}
	return report, err
}
