// Package editors installs pillion into Helix, Neovim and VS Code from files
// embedded in the binary. Its tests drive the real editors.
package editors

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"pillion/editors/helix"
	"pillion/editors/install"
	"pillion/editors/neovim"
	"pillion/editors/vscode"
)

// Editor is one integration.
type Editor struct {
	// Name is the argument of `pillion setup`, and Title the name in prose.
	Name, Title string
	// Summary says what set-up does.
	Summary string
	// WritesKeys says that set-up writes key bindings into the user's config.
	WritesKeys bool
	// Plan changes nothing itself.
	Plan func(context.Context, install.Request) (*install.Plan, error)
	// Inspect is quick enough for doctor. It is given the path from Binary.
	Inspect func(ctx context.Context, binary string) (install.State, error)
}

// All lists the integrations.
var All = []Editor{
	{"helix", "Helix", "Add pillion to every language in Helix, with keys under Space i", true, helix.Plan, helix.Inspect},
	{"neovim", "Neovim", "Install the Neovim plugin", false, neovim.Plan, neovim.Inspect},
	{"vscode", "VS Code", "Install the extension into VS Code, VSCodium, Cursor or code-server", false, vscode.Plan, vscode.Inspect},
}

// Binary returns the path at which an editor should start this program. It is
// absolute, since an editor started from a desktop has another PATH. A link on
// PATH is preferred to its target, which a package manager moves on upgrade.
func Binary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("pillion"); err == nil && sameFile(onPath, self) {
		return filepath.Abs(onPath)
	}
	return self, nil
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
