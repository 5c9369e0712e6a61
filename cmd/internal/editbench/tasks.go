package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// testTimeout ends a test of code that never returns.
const testTimeout = 2 * time.Minute

//go:embed tasks/*.yml
var taskFiles embed.FS

// language is one file of tasks.
type language struct {
	Test struct {
		File    string
		Command []string
		Text    string // PROJECT and CHECKS in it are filled in
	}
	Projects []project
}

// project is a workspace and the tasks on it. The sets share no project.
type project struct {
	Name  string
	Set   string
	Files map[string]string
	Keeps string // checks what no task may break
	Tasks []struct {
		Name, Prompt, Checks string
		Solution             map[string]string
	}
}

// task is one request, with the test that judges it.
type task struct {
	name, set, prompt string
	files             map[string]string
	source            string            // the file that has to change
	solution          map[string]string // replacements in source that pass the test

	testFile, testText string
	testCommand        []string
}

func loadTasks() (tasks []task, err error) {
	names, err := fs.Glob(taskFiles, "tasks/*.yml")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		data, err := taskFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		var l language
		if err := yaml.Unmarshal(data, &l); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, p := range l.Projects {
			tasks = append(tasks, l.tasksOf(p)...)
		}
	}
	return tasks, nil
}

func (l language) tasksOf(p project) (tasks []task) {
	var source string
	for name := range p.Files {
		if name == p.Name+path.Ext(name) {
			source = name
		}
	}
	for _, t := range p.Tasks {
		fill := strings.NewReplacer("PROJECT", p.Name, "CHECKS", p.Keeps+"\n"+t.Checks)
		tasks = append(tasks, task{
			name: source + "/" + t.Name, set: p.Set, prompt: t.Prompt, files: p.Files, source: source, solution: t.Solution,
			testFile: l.Test.File, testText: fill.Replace(l.Test.Text), testCommand: l.Test.Command,
		})
	}
	return tasks
}

// solved returns the task's files with the reference solution.
func (t task) solved() map[string]string {
	files := maps.Clone(t.files)
	for old, replacement := range t.solution {
		files[t.source] = strings.ReplaceAll(files[t.source], old, replacement)
	}
	return files
}

// judge adds the test to dir and runs it. It returns nil if the test passes.
func (t task) judge(ctx context.Context, dir string) error {
	if err := writeFiles(dir, map[string]string{t.testFile: t.testText}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, t.testCommand[0], t.testCommand[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
