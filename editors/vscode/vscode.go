// Package vscode installs the VS Code extension, whose TypeScript is in this
// folder, through the editor's own command line. It touches no settings.
package vscode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pillion/editors/install"
)

const extensionID = "pillion.pillion"

// programs are the command lines of the editors that take the extension.
var programs = []string{"code", "codium", "cursor", "code-server"}

// Plan returns the steps that install the extension into each editor that
// lacks this binary's, or that remove it from each that has one.
func Plan(ctx context.Context, r install.Request) (*install.Plan, error) {
	editors, err := find(ctx)
	if err != nil {
		return nil, err
	}
	if len(editors) == 0 {
		return nil, errors.New("found none of " + strings.Join(programs, ", ") + " on PATH. " +
			`In VS Code, "Shell Command: Install 'code' command in PATH" adds it`)
	}
	plan := new(install.Plan)
	if r.Remove {
		for _, e := range editors {
			if e.installed != "" {
				plan.Add("remove the extension from "+e.program, e.uninstall)
			}
		}
		return plan, nil
	}

	plan.Next = "Reload the window, then press Ctrl+Alt+J for the chat, or Ctrl+Alt+P to ask about the cursor (on a Mac, Ctrl+Cmd)."
	version := versionFor(r.Binary)
	editors = slices.DeleteFunc(editors, func(e editor) bool { return e.installed == version })
	if len(editors) == 0 {
		return plan, nil
	}
	title, obtain, err := packageSource(r.Binary)
	if err != nil {
		return nil, err
	}
	var vsix []byte // the first step gets it, and the others install it
	plan.Add(title, func(ctx context.Context) (err error) {
		vsix, err = obtain(ctx)
		return err
	})
	for _, e := range editors {
		plan.Add("install the extension into "+e.program, func(ctx context.Context) error { return e.install(ctx, vsix, r.Binary) })
	}
	return plan, nil
}

// packageSource returns the way to get the packaged extension, and the title of
// that step: read the one beside the binary, or else build it.
func packageSource(binary string) (title string, obtain func(context.Context) ([]byte, error), err error) {
	if path := besideBinary(binary); path != "" {
		return "read " + path, func(context.Context) ([]byte, error) { return os.ReadFile(path) }, nil
	}
	if _, err := exec.LookPath("npm"); err != nil {
		return "", nil, fmt.Errorf("building the extension needs npm, which is not on PATH: "+
			"install Node.js 20 or later, or put pillion.vsix in %s", filepath.Dir(binary))
	}
	return "build the extension with npm", build, nil
}

// Inspect says whether every editor found has this binary's extension.
func Inspect(ctx context.Context, binary string) (install.State, error) {
	editors, err := find(ctx)
	var state install.State
	var names []string
	for _, e := range editors {
		names = append(names, e.program)
		state.SetUp = state.SetUp || e.installed != ""
		if e.installed != "" && e.installed != versionFor(binary) {
			state.Problem = "the extension in " + e.program + " was installed by another pillion"
		}
	}
	state.Version = strings.Join(names, ", ")
	return state, err
}

type editor struct {
	program   string
	installed string // the extension's version, if it is there
}

func find(ctx context.Context) ([]editor, error) {
	var editors []editor
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			continue
		}
		list, err := install.Output(install.Command(ctx, program, "--list-extensions", "--show-versions"))
		if err != nil {
			return editors, err
		}
		e := editor{program: program}
		for field := range strings.FieldsSeq(list) {
			if version, ok := strings.CutPrefix(field, extensionID+"@"); ok {
				e.installed = version
			}
		}
		editors = append(editors, e)
	}
	return editors, nil
}

func (e editor) install(ctx context.Context, vsix []byte, binary string) error {
	dir, err := os.MkdirTemp("", "pillion-vscode")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	vsix, err = stamp(vsix, binary)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, vsixName), vsix, 0o600); err != nil {
		return err
	}
	// A relative name, because some launchers split their arguments at spaces.
	return e.run(ctx, dir, "--install-extension", vsixName, "--force")
}

func (e editor) uninstall(ctx context.Context) error {
	return e.run(ctx, "", "--uninstall-extension", extensionID)
}

func (e editor) run(ctx context.Context, dir string, args ...string) error {
	cmd := install.Command(ctx, e.program, args...)
	cmd.Dir = dir
	_, err := install.Output(cmd)
	return err
}
