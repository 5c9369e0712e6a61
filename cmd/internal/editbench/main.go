// Editbench measures how many small edits a model gets right, through pillion or through Aider.
// Each task is judged by a test that is added only after the attempt.
//
//	go run ./cmd/internal/editbench -set reported -- --api ollama -m smol
//
// What follows -- goes to the program, which also reads the user's own settings.
// The tests run the model's code on this machine, outside any shadow.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type options struct {
	pillion, aider string // programs
	set, only      string
	logs           string
	timeout        time.Duration
	flags          []string // for the program
}

func main() {
	var o options
	flag.StringVar(&o.pillion, "pillion", "pillion", "the pillion `program`")
	flag.StringVar(&o.aider, "aider", "", "measure this Aider `program` instead")
	flag.StringVar(&o.set, "set", "", "only the tasks of this `set`: tuning or reported")
	flag.StringVar(&o.only, "only", "", "only the tasks with this `text` in their name")
	flag.StringVar(&o.logs, "logs", "", "keep each task's output and edited file in this `folder`")
	flag.DurationVar(&o.timeout, "timeout", 10*time.Minute, "the longest that an attempt may take")
	flag.Parse()
	o.flags = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := o.run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "editbench:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context, out io.Writer) error {
	tasks, err := o.chosenTasks()
	if err != nil {
		return err
	}
	var total cost
	solved := 0
	for _, t := range tasks {
		passed, c, err := o.try(ctx, t)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		outcome := "failed"
		if passed {
			outcome = "solved"
			solved++
		}
		total.add(c)
		fmt.Fprintf(out, "%-24s %s %s\n", t.name, outcome, c)
	}
	fmt.Fprintf(out, "%-24s solved %s\n", fmt.Sprintf("%d of %d", solved, len(tasks)), total)
	return nil
}

// chosenTasks fails if a task could not be judged, since it would count as unsolved.
func (o options) chosenTasks() ([]task, error) {
	tasks, err := loadTasks()
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return o.set != "" && t.set != o.set || !strings.Contains(t.name, o.only) })
	if len(tasks) == 0 {
		return nil, errors.New("no task matches -set and -only")
	}
	for _, t := range tasks {
		if _, err := exec.LookPath(t.testCommand[0]); err != nil {
			return nil, fmt.Errorf("%s cannot be judged: %w", t.name, err)
		}
	}
	return tasks, nil
}

// try makes one attempt at a task, in a new folder.
func (o options) try(ctx context.Context, t task) (passed bool, c cost, err error) {
	s := pillion
	if o.aider != "" {
		s = aider
	}
	program, err := absoluteProgram(cmp.Or(o.aider, o.pillion))
	if err != nil {
		return false, c, err
	}
	dir, err := os.MkdirTemp("", "editbench")
	if err != nil {
		return false, c, err
	}
	defer os.RemoveAll(dir)
	if err := writeFiles(dir, t.files); err != nil {
		return false, c, err
	}

	limited, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	c, printed := s.attempt(limited, program, o.flags, t, dir)
	if c.requests == 0 && limited.Err() == nil {
		return false, c, fmt.Errorf("%s reached no model:\n%s", program, printed)
	}
	failure := t.judge(ctx, dir)
	edited, _ := os.ReadFile(filepath.Join(dir, t.source)) // it may have been deleted
	return failure == nil, c, o.log(t, fmt.Sprintf("%s\n\n%s\n%s:\n%s\nTest failure: %v\n", t.prompt, printed, t.source, edited, failure))
}

// absoluteProgram finds a program, so that it can be started from another folder.
func absoluteProgram(name string) (string, error) {
	found, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(found)
}

func (o options) log(t task, text string) error {
	if o.logs == "" {
		return nil
	}
	if err := os.MkdirAll(o.logs, 0o755); err != nil {
		return err
	}
	return writeFiles(o.logs, map[string]string{strings.ReplaceAll(t.name, "/", "-") + ".log": text})
}
