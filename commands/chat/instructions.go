package chat

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// instructionFiles are the names of a folder's instructions. The first that has any is sent.
var instructionFiles = []string{"AGENTS.md", "CLAUDE.md"}

const maxInstructions = 32 << 10

func (t *turn) sendsInstructions() bool { return !t.args.Pipe.Minimal && !t.Config.NoInstructions }

// instructions returns those that hold for the whole workspace: the user's own, and then each
// folder's from the top of the repository down to the root.
func (t *turn) instructions() (parts []string) {
	own := filepath.Join(filepath.Dir(t.Dirs.Config), instructionFiles[0])
	if data, err := os.ReadFile(own); err == nil {
		parts = append(parts, "The user's own instructions:\n"+t.bounded(own, workspace.NewContent(data, 0).Text))
	}
	if top := workspace.FindRoot(t.Root); top != "" && top != t.Root {
		parts = append(parts, t.instructionsAbove(top)...)
	}
	if name, text := t.instructionsIn(t.Workspace.NewDraft(), "."); text != "" {
		parts = append(parts, "The project's instructions, from "+name+":\n"+text)
	}
	return parts
}

// instructionsAbove reads the repository as a workspace, so that a link leads neither out of it nor to a secret.
func (t *turn) instructionsAbove(top string) (parts []string) {
	repository, err := workspace.Open(top, workspace.Options{Buffers: t.Workspace.Buffers()})
	if err != nil {
		return nil
	}
	root, err := repository.Rel(t.Root)
	if err != nil {
		return nil
	}
	for _, dir := range append([]string{"."}, foldersAbove(root)...) {
		if name, text := t.instructionsIn(repository.NewDraft(), dir); text != "" {
			parts = append(parts, "The repository's instructions, from its "+name+":\n"+text)
		}
	}
	return parts
}

// nestedInstructions returns the instructions of the folders that hold some paths, each
// once for as long as the model has them.
func (t *turn) nestedInstructions(paths []string) string {
	if !t.sendsInstructions() {
		return ""
	}
	c := t.conversation
	var parts []string
	for _, name := range paths {
		rel, err := t.Workspace.Rel(name)
		if err != nil {
			continue
		}
		for _, dir := range foldersAbove(rel) {
			if holdsDependencies(dir) {
				break
			}
			if c.instructed[dir] {
				continue
			}
			if c.instructed == nil {
				c.instructed = map[string]bool{}
			}
			c.instructed[dir] = true
			// What the model has just written there is no instruction to it.
			if name, text := t.instructionsIn(t.Workspace.NewDraft(), dir); text != "" {
				parts = append(parts, fmt.Sprintf("Follow these instructions for files under %s/, from %s:\n%s", dir, name, text))
			}
		}
	}
	return strings.Join(parts, "\n\n")
}

// holdsDependencies reports whether a package manager fills a folder. The instructions
// that a package comes with are a stranger's, and must not pass for the user's.
func holdsDependencies(dir string) bool {
	return dir == "vendor" || path.Base(dir) == "node_modules" || path.Base(dir) == "site-packages"
}

// foldersAbove returns the folders that lead to a relative path, from the top, without the root.
func foldersAbove(rel string) (dirs []string) {
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// instructionsIn returns one folder's instructions, and their file.
func (t *turn) instructionsIn(files *workspace.Draft, dir string) (name, text string) {
	for _, base := range instructionFiles {
		name = path.Join(dir, base)
		file, err := files.Read(name)
		if err == nil && strings.TrimSpace(file.Text) != "" {
			return name, t.bounded(name, file.Text)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Warn(fmt.Sprintf("%s was not sent: %v", name, err))
		}
	}
	return "", ""
}

func (t *turn) bounded(name, text string) string {
	if len(text) > maxInstructions {
		text = strings.ToValidUTF8(text[:maxInstructions], "") + "\n[" + name + " goes on]"
		t.Warn(fmt.Sprintf("only the first %d KiB of %s were sent", maxInstructions>>10, name))
	}
	return strings.TrimSpace(text)
}
