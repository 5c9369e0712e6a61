// Package review walks the user through a proposal one hunk at a time, as git add -p does.
package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// The keys for which the caller has work to do. Press takes the others.
const (
	EditKey    = 'e'
	CommentKey = 'c'
)

// A Review collects the user's choices, and changes nothing itself: see Decisions.
type Review struct {
	// NoComments is for a review after which no refinement can be sent.
	NoComments bool

	view    *project.ProposalView
	diff    proposal.Diff
	numbers []int // of the hunks under review
	at      int   // index in numbers

	// These are by hunk number.
	chosen   map[int]choice
	comments map[int]string
	drafts   map[int]string // edits that could not be used, so that they can be corrected
}

// A choice is what is to become of a hunk.
type choice int

const (
	skip choice = iota
	accept
	reject
	restore
)

// New starts a review of the hunks with the given numbers.
func New(view *project.ProposalView, numbers []int) *Review {
	r := &Review{numbers: slices.Compact(slices.Sorted(slices.Values(numbers)))}
	r.chosen, r.comments, r.drafts = map[int]choice{}, map[int]string{}, map[int]string{}
	r.Update(view)
	return r
}

// Update goes on with the revision that an edit of a hunk has made.
func (r *Review) Update(view *project.ProposalView) {
	r.view = view
	r.diff = view.Diff()
}

// Done reports whether the last hunk has been passed.
func (r *Review) Done() bool { return r.at == len(r.numbers) }

// Position returns the current hunk's place, from 1, and how many are under review.
func (r *Review) Position() (at, of int) { return r.at + 1, len(r.numbers) }

func (r *Review) status(index int) proposal.HunkStatus {
	return r.view.Status.Hunks[r.numbers[index]-1]
}

func (r *Review) current() proposal.DiffHunk { return r.diff.Hunks[r.numbers[r.at]-1] }

// Options returns the keys that make a difference at the current hunk.
func (r *Review) Options() []terminal.Option {
	h := r.status(r.at)
	var options []terminal.Option
	offer := func(when bool, key byte, label string) {
		if when {
			options = append(options, terminal.Option{Key: key, Label: label})
		}
	}
	more := r.at+1 < len(r.numbers)
	moreInFile := more && r.status(r.at+1).File == h.File
	hasLines := len(r.current().Old)+len(r.current().New) > 0
	offer(!h.Conflict, 'y', "yes")
	offer(true, 'n', "no")
	offer(true, 's', "skip")
	offer(h.State == proposal.Rejected, 'u', "unreject")
	offer(hasLines && h.State != proposal.Accepted, EditKey, "edit")
	offer(!r.NoComments, CommentKey, "comment")
	offer(moreInFile, 'f', "yes to file")
	offer(moreInFile, 'x', "no to file")
	offer(more, 'a', "yes to all")
	offer(more, 'd', "no to all")
	offer(r.at > 0, 'b', "back")
	offer(true, 'q', "quit")
	return options
}

// Press takes the key of one of the Options.
func (r *Review) Press(key byte) {
	if key == 'b' {
		r.at--
		return
	}
	chosen := map[byte]choice{'y': accept, 'f': accept, 'a': accept, 'n': reject, 'x': reject, 'd': reject, 'u': restore}[key]
	for end := r.reach(key); r.at < end; r.at++ {
		h := r.status(r.at)
		switch {
		case key == 'q': // what was chosen before going back stands
		case chosen == accept && h.Conflict: // or it would hold back the others
			r.chosen[h.Number] = skip
		default:
			r.chosen[h.Number] = chosen
		}
	}
}

// reach returns the index after the last hunk that a key is about.
func (r *Review) reach(key byte) int {
	end := r.at + 1
	switch key {
	case 'f', 'x':
		for end < len(r.numbers) && r.status(end).File == r.status(r.at).File {
			end++
		}
	case 'a', 'd', 'q':
		end = len(r.numbers)
	}
	return end
}

// Comment returns the comment on the current hunk, if it has one.
func (r *Review) Comment() string { return r.comments[r.numbers[r.at]] }

// SetComment comments on the current hunk, which stays undecided, and moves on. Empty text removes the comment.
func (r *Review) SetComment(text string) {
	number := r.numbers[r.at]
	if text == "" {
		delete(r.comments, number)
		return
	}
	r.comments[number] = text
	r.Press('s')
}

const editHelp = `# Change, add or remove the lines that start with +.
# To keep a line that starts with -, turn the - into a space.
# Lines that start with # are ignored. Empty the file to leave the hunk as it is.
`

// Edit has the user edit the current hunk, and returns the request that stores the result. It returns nil if nothing was changed.
func (r *Review) Edit(editor terminal.Editor) (*commands.Action, error) {
	h := r.current()
	text, retried := r.drafts[h.Number]
	if !retried {
		text = h.Text + editHelp
	}
	edited, err := editor("hunk.diff", text)
	if err != nil {
		return nil, err
	}
	delete(r.drafts, h.Number)
	if strings.TrimSpace(edited) == "" {
		return nil, nil
	}
	lines, err := h.ReadEdit(edited)
	if err != nil {
		r.drafts[h.Number] = edited
		return nil, err
	}
	if slices.Equal(lines, h.New) {
		return nil, nil
	}
	args := &commands.EditHunkArgs{HunkRef: r.Ref(h.Number), Lines: append([]string{}, lines...)}
	return &commands.Action{Verb: "editHunk", Args: args}, nil
}

// Ref names hunks of the revision that the user is looking at.
func (r *Review) Ref(hunks ...int) project.HunkRef {
	return project.HunkRef{ID: r.view.ID, Revision: r.view.Revision, Hunks: hunks}
}

// Decisions returns the requests that carry the choices out, in order.
func (r *Review) Decisions() (actions []commands.Action) {
	for _, step := range []struct {
		choice choice
		verb   string
		result proposal.State
	}{{restore, "restore", proposal.Pending}, {reject, "reject", proposal.Rejected}, {accept, "accept", proposal.Accepted}} {
		var hunks []int
		for i, number := range r.numbers {
			if r.chosen[number] == step.choice && r.status(i).State != step.result {
				hunks = append(hunks, number)
			}
		}
		if len(hunks) > 0 {
			actions = append(actions, commands.Action{Verb: step.verb, Args: new(r.Ref(hunks...))})
		}
	}
	return actions
}

// Refinement returns the one request that carries all the comments, or nil without any.
func (r *Review) Refinement() *chat.RefineArgs {
	if len(r.comments) == 0 {
		return nil
	}
	args := &chat.RefineArgs{HunkRef: r.Ref()}
	for _, number := range slices.Sorted(maps.Keys(r.comments)) {
		args.Comments = append(args.Comments, chat.HunkComment{Hunk: number, Text: r.comments[number]})
	}
	return args
}

// CommentsAsText returns the comments as a message that the user could send, whatever the revision.
func (r *Review) CommentsAsText() string {
	var lines []string
	for _, number := range slices.Sorted(maps.Keys(r.comments)) {
		file := r.view.Files[r.diff.Hunks[number-1].File]
		lines = append(lines, fmt.Sprintf("On %s: %s", file.Path, r.comments[number]))
	}
	return strings.Join(lines, "\n")
}
