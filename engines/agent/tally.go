package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
)

// tally keeps count of a turn's failures.
type tally struct {
	fruitless int   // rounds in a row in which no call succeeded
	stuck     error // why the last of them failed
	skipped   error // an edit that failed, with no change made in a later round
	// unedited holds the files whose last edit failed. The model may since have
	// found that the change belongs elsewhere, or may have overlooked it.
	unedited []string
	reminded bool
}

func (t *tally) fail(why error) {
	t.fruitless++
	t.stuck = why
}

func (t *tally) count(runs []run) {
	if slices.ContainsFunc(runs, func(r run) bool { return r.err == nil }) {
		t.fruitless = 0
	} else {
		t.fail(fmt.Errorf("%w; the last was %s: %s", ErrStuck, runs[0].call.Name, runs[0].record.Note))
	}
	for _, r := range runs {
		if r.record.acted {
			t.skipped = nil
			t.unedited = slices.DeleteFunc(t.unedited, func(file string) bool { return strings.Contains(r.record.Subject, path.Base(file)) })
		}
	}
	for _, r := range runs {
		if !r.edits() || r.err == nil || errors.Is(r.err, policy.ErrDenied) || errors.Is(r.err, tools.ErrNoChange) {
			continue
		}
		t.skipped = fmt.Errorf("%w: %s", ErrSkipped, r.record.Note)
		for file := range strings.SplitSeq(r.record.Subject, ", ") {
			if file != "" && !errors.Is(r.err, fs.ErrNotExist) && !slices.Contains(t.unedited, file) {
				t.unedited = append(t.unedited, file)
			}
		}
	}
}

// reminder returns what to tell a model that wants to finish with files
// unedited. It is told once.
func (t *tally) reminder() string {
	if t.reminded || t.skipped != nil || len(t.unedited) == 0 {
		return ""
	}
	t.reminded = true
	return "Your edit of " + strings.Join(t.unedited, ", ") + " failed and has not been made again. Make it now, or say why it is not needed."
}
