package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/engines/secret"
	"pillion/workspace"
)

// openEditor waits for the user to edit a file. An interrupt does not end the
// editor, which may hold unsaved work.
func (a *app) openEditor(path string) error {
	a.host.pause()
	editor := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
	if editor == "" && a.console() == nil {
		return fmt.Errorf("no terminal and no $EDITOR to open %s with", path)
	}
	for _, usual := range []string{"editor", "nano", "vi", "notepad"} {
		if _, err := exec.LookPath(usual); editor == "" && err == nil {
			editor = usual
		}
	}
	if editor == "" {
		return fmt.Errorf("set $EDITOR to open %s", path)
	}

	cmd := exec.Command(editor, path)
	if _, err := exec.LookPath(editor); err != nil { // it has arguments, as "code --wait" does
		cmd = exec.Command("sh", "-c", editor+` "$1"`, "sh", path)
		words := strings.Fields(editor)
		if runtime.GOOS == "windows" {
			cmd = exec.Command(words[0], append(words[1:], path)...)
		}
	}
	cmd.Env = secret.Environ()
	// Standard input and output may be the ends of a pipeline.
	cmd.Stdout, cmd.Stderr = a.stderr, a.stderr
	if terminal.IsTerminal(a.stdin) {
		cmd.Stdin = a.stdin
	} else if console := a.console(); console != nil {
		cmd.Stdin = console.In.File
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor %q failed: %w", editor, err)
	}
	return nil
}

// editText is a terminal.Editor.
func (a *app) editText(name, text string) (string, error) {
	f, err := os.CreateTemp("", "pillion-*-"+name)
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(text)
	if err := errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	if err := a.openEditor(f.Name()); err != nil {
		return "", err
	}
	data, err := os.ReadFile(f.Name())
	return workspace.NewContent(data, 0).Text, err
}
