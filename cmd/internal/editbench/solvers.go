package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pillion/commands/chat"
)

// cost is what an attempt took.
type cost struct {
	requests, input, output int
	time                    time.Duration
}

func (c *cost) add(other cost) {
	c.requests += other.requests
	c.input += other.input
	c.output += other.output
	c.time += other.time
}

func (c cost) String() string {
	return fmt.Sprintf("%3d requests %6d tokens in %5d out %5.0f s", c.requests, c.input, c.output, c.time.Seconds())
}

// A solver is a program that edits files on request.
type solver struct {
	// arguments has it work on a task and apply its edits, without a question.
	arguments func(task) []string
	// cost reads the requests and tokens from what it printed.
	cost func(stdout []byte) cost
}

var pillion = solver{
	arguments: func(t task) []string { return []string{"ask", "--json", "--review-mode", "never", t.prompt} },
	cost: func(stdout []byte) cost {
		var result chat.AskResult
		_ = json.Unmarshal(stdout, &result) // a run that could not begin has cost nothing
		return cost{requests: result.Requests, input: result.Usage.Input, output: result.Usage.Output}
	},
}

// aider is also told which file to edit, which pillion must find from the prompt.
var aider = solver{
	arguments: func(t task) []string {
		return []string{
			"--yes-always", "--no-git", "--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings",
			"--no-pretty", "--no-stream", "--no-detect-urls", "--no-suggest-shell-commands", "--message", t.prompt, t.source,
		}
	},
	cost: func(stdout []byte) (c cost) {
		for _, match := range regexp.MustCompile(`Tokens: (\S+) sent,.*?(\S+) received`).FindAllStringSubmatch(string(stdout), -1) {
			c.add(cost{requests: 1, input: aiderCount(match[1]), output: aiderCount(match[2])})
		}
		return c
	},
}

// aiderCount reads a number such as 812 or 1.2k.
func aiderCount(s string) int {
	n, _ := strconv.ParseFloat(strings.Replace(s, "k", "e3", 1), 64)
	return int(n)
}

// attempt has the program work on a task in dir. It returns the cost, and all that was printed.
func (s solver) attempt(ctx context.Context, program string, flags []string, t task, dir string) (cost, string) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, slices.Concat(s.arguments(t), flags)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	started := time.Now()
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(&stderr, err)
	}
	c := s.cost(stdout.Bytes())
	c.time = time.Since(started)
	return c, stdout.String() + stderr.String()
}
