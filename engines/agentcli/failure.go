package agentcli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/proc"
)

// refusal is a failure in an agent's own words.
type refusal string

func (r refusal) Error() string { return string(r) }

// explainExit adds the end of stdout to the error of an agent that failed with
// nothing on stderr.
func explainExit(err error, stdout []byte) error {
	exit, ok := errors.AsType[*proc.ExitError](err)
	printed := strings.TrimSpace(proc.Tail(string(stdout), 500))
	if ok && exit.Stderr == "" && printed != "" {
		return fmt.Errorf("%w: %s", err, printed)
	}
	return err
}

// classify tells a spent quota, which cools the agent, from a missing sign-in.
// evidence is whatever else the run wrote.
func classify(err error, evidence string) error {
	text := err.Error() + "\n" + evidence
	lower := strings.ToLower(text)
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	// A complaint that says when it resets is about a quota, whatever words it uses.
	complaint := failover.Classify(0, nil, []byte(err.Error()))
	outOfQuota := complaint.Kind == failover.Quota || complaint.RetryAfter > 0 || mentions("quota", "usage limit", "resource_exhausted")
	switch {
	case outOfQuota:
		return &failover.Error{Kind: failover.Quota, RetryAfter: failover.ResetIn(text), Err: fmt.Errorf("out of quota: %w", err)}
	case mentions("keyring"):
		return fmt.Errorf("its sign-in is in a keyring that it cannot open; unlock that: %w", err)
	case mentions("not logged in", "not signed in", "unauthenticated"):
		return fmt.Errorf("it is signed out; run it once and sign in: %w", err)
	}
	return err
}

// watchAntigravityLog returns a function that reads what agy has logged since.
// agy gives the same vague error for every cause, and only its log says more.
func watchAntigravityLog() func() string {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(home, ".gemini", "antigravity-cli", "log")
	before := logSizes(dir)
	return func() string {
		var added strings.Builder
		for name, size := range logSizes(dir) {
			if size <= before[name] {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err == nil && int64(len(data)) > before[name] {
				added.Write(data[before[name]:])
			}
		}
		return added.String()
	}
}

func logSizes(dir string) map[string]int64 {
	sizes := map[string]int64{}
	entries, _ := os.ReadDir(dir) // no folder means no logs
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == ".log" {
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes
}
