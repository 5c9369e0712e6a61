package project

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pillion/commands/config"
	"pillion/engines/agent/policy"
)

// ErrUntrusted reports that a command from the project file did not run.
var ErrUntrusted = errors.New("you have not trusted this command of " + config.ProjectFile)

// trustRecord is one command that the user lets a workspace's project file run.
// Each has its own file, so processes need no lock, and deleting it takes the
// trust back.
type trustRecord struct {
	Format  int       `json:"format"`
	Root    string    `json:"root"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
}

const trustFormat = 1

func (e *Env) trustDir() string { return filepath.Join(e.Dirs.Data, "trusted") }

func (e *Env) trustFile(command string) string {
	name := sha256.Sum256([]byte(e.Workspace.Root() + "\x00" + command))
	return filepath.Join(e.trustDir(), fmt.Sprintf("%x.json", name[:16]))
}

// Trusts reports whether the user has trusted this command for good.
func (e *Env) Trusts(command string) bool {
	var r trustRecord
	data, err := os.ReadFile(e.trustFile(command))
	return err == nil && json.Unmarshal(data, &r) == nil && r.Format == trustFormat
}

// Trust returns nil if the user trusts this exact command in this workspace,
// and asks if they have not said. The review mode has no say.
func (e *Env) Trust(ctx context.Context, command string) error {
	return e.trust(ctx, "Trust this command of "+config.ProjectFile, command)
}

func (e *Env) trust(ctx context.Context, title, command string) error {
	if e.trustedOnce == command || e.Trusts(command) {
		return nil
	}
	answer, err := e.Ask(ctx, policy.Question{Title: title, Detail: command, Always: "exactly this command in this workspace, from now on"})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUntrusted, err)
	case answer == policy.Cancel:
		return policy.ErrCancelled
	case answer == policy.Deny:
		return ErrUntrusted
	case answer == policy.AllowOnce:
		e.trustedOnce = command
		return nil
	}
	e.storeAnswer(e.trustFile(command), trustRecord{trustFormat, e.Workspace.Root(), command, time.Now().UTC()})
	return nil
}
