package agent

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
)

const (
	// patience is how many rounds in a row may fail, or may only repeat earlier ones.
	patience = 4
	// patienceWithPolling is the same for rounds that wait on a command in the background.
	patienceWithPolling = 30
	// rereads is how often a call may be made in all because compactions took its result.
	// Without a bound, a loop that fills the window would never be caught.
	rereads = 3
)

// tally keeps count of a turn's failures and repetitions.
type tally struct {
	fruitless int   // rounds in a row in which no call succeeded
	stuck     error // why the last of them failed
	skipped   error // an edit that failed, with no change made in a later round
	// unedited holds the files whose last edit failed. The model may since have
	// found that the change belongs elsewhere, or may have overlooked it.
	unedited []string
	reminded bool

	seen     map[callKey]*madeCall // each call so far
	repeats  int                   // rounds in a row that had nothing but such calls
	repeated *run                  // the first call of the last of them
}

// callKey is the digest of a call with its result.
type callKey [sha256.Size]byte

// madeCall is what is known of a call that has been made.
type madeCall struct {
	times int
	edit  bool
	// forgotten says that the model may have lost its result, to a compaction.
	forgotten bool
}

func (t *tally) fail(why error) {
	t.fruitless++
	t.stuck = why
}

// hopeless returns why the turn should stop, or nil if it is getting somewhere.
func (t *tally) hopeless() error {
	switch {
	case t.fruitless >= patience:
		return t.stuck
	case t.repeats >= patienceWithPolling, t.repeats >= patience && !t.repeated.tool.Polls:
		return fmt.Errorf("%w: %s", ErrLooping, strings.TrimSpace(t.repeated.call.Name+" "+t.repeated.record.Subject))
	}
	return nil
}

// count takes in one round.
func (t *tally) count(runs []run) {
	if slices.ContainsFunc(runs, func(r run) bool { return r.err == nil }) {
		t.fruitless = 0
	} else {
		t.fail(fmt.Errorf("%w; the last was %s: %s", ErrStuck, runs[0].call.Name, runs[0].record.Note))
	}
	t.countRepeats(runs)
	for _, r := range runs {
		if r.record.acted {
			t.skipped = nil
			t.countChanges(slices.Concat(r.paths, r.result.Changed))
		}
	}
	for _, r := range runs {
		if r.edits() && r.err != nil && !errors.Is(r.err, policy.ErrDenied) && !errors.Is(r.err, tools.ErrNoChange) {
			t.countFailedEdit(r)
		}
	}
}

// countChanges forgets the failed edits of files that have now been changed.
func (t *tally) countChanges(files []string) {
	for _, changed := range files {
		t.unedited = slices.DeleteFunc(t.unedited, func(failed string) bool { return sameFile(failed, changed) })
	}
}

// sameFile compares two paths as a model spells them: either may be absolute.
func sameFile(a, b string) bool {
	a, b = filepath.Clean(a), filepath.Clean(b)
	endsWith := func(whole, end string) bool {
		return filepath.IsAbs(whole) && strings.HasSuffix(whole, string(filepath.Separator)+end)
	}
	return a == b || endsWith(a, b) || endsWith(b, a)
}

func (t *tally) countFailedEdit(r run) {
	t.skipped = fmt.Errorf("%w: %s", ErrSkipped, r.record.Note)
	if errors.Is(r.err, fs.ErrNotExist) {
		return
	}
	for _, file := range r.paths {
		if !slices.Contains(t.unedited, file) {
			t.unedited = append(t.unedited, file)
		}
	}
}

// noise matches what differs between two runs of a test that went the same way: durations, times of day and addresses in memory.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d+(\.\d+)? ?m?s\b|\d\d:\d\d:\d\d([.,]\d+)?|\b0x[[:xdigit:]]{9,}`)
})

// key is the same for two calls that mean the same and gave the same, however their arguments are spelled.
func (r *run) key() callKey {
	arguments, _ := r.tool.Arguments(json.RawMessage(r.call.Arguments)) // with an error, they are as given
	result := r.result.Text
	if r.tool.Asks {
		result = noise().ReplaceAllString(result, "")
	}
	return sha256.Sum256([]byte(r.call.Name + "\x00" + string(arguments) + "\x00" + result))
}

func (t *tally) countRepeats(runs []run) {
	if t.seen == nil {
		t.seen = map[callKey]*madeCall{}
	}
	anyNew := false
	for _, r := range runs {
		key := r.key()
		made := t.seen[key]
		if made == nil && r.edits() && r.err == nil {
			// To build or read again after a new edit is no repetition, even if the result is the same.
			maps.DeleteFunc(t.seen, func(_ callKey, other *madeCall) bool { return !other.edit })
		}
		if made == nil {
			made = &madeCall{edit: r.edits()}
			t.seen[key] = made
		}
		anyNew = anyNew || made.times == 0 || made.forgotten && made.times < rereads
		made.times++
		made.forgotten = false
	}
	t.repeats++
	t.repeated = &runs[0]
	if anyNew {
		t.repeats = 0
	}
}

// forgetResults allows every call again, since the model may have lost its result.
func (t *tally) forgetResults() {
	for _, made := range t.seen {
		made.forgotten = true
	}
}

// startAfresh gives the model all its chances again, once the user has told it something new.
func (t *tally) startAfresh() {
	t.seen, t.repeats, t.fruitless = nil, 0, 0
}

// repetition returns what to tell a model that has just repeated itself, or "".
func (t *tally) repetition() string {
	if t.repeats == 0 || t.repeated.tool.Polls {
		return ""
	}
	return "You have made this same call before, with the same result. Repeating it will not help: " +
		"do something different, or finish and say what is in the way."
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
