package conversation

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
	"pillion/cmd/internal/terminal/review"
	"pillion/commands"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// A reviewDialog shows a proposal one hunk at a time. The user has opened it, so its letters act at once.
type reviewDialog struct {
	*screen
	hunks  *review.Review
	top    int // the first shown line of a hunk that is taller than the frame
	page   int // how many are shown
	notice string
	busy   bool // an edit is being stored
}

// review opens the current proposal's pending hunks or, without any, its rejected ones.
func (s *screen) review() {
	if s.proposals.current == nil {
		s.transcript.note("This conversation has no proposal; /proposals lists the project's.")
		return
	}
	s.withProposal(s.proposals.current.ID, func(v *project.ProposalView) {
		s.setProposal(v)
		numbers := v.Numbers(proposal.Pending)
		if len(numbers) == 0 {
			numbers = v.Numbers(proposal.Rejected)
		}
		if len(numbers) == 0 {
			s.transcript.note("Every hunk is accepted; /undo takes them back.")
			s.resumeTurn()
			return
		}
		s.openDialog(&reviewDialog{screen: s, hunks: review.New(v, numbers)})
	})
}

func (d *reviewDialog) update(msg tea.Msg) {
	key := keyOf(msg)
	offered := len(key) == 1 && slices.ContainsFunc(d.hunks.Options(), func(o terminal.Option) bool { return o.Key == key[0] })
	scroll := map[string]int{"down": 1, "j": 1, "up": -1, "k": -1, "pgdown": d.page, "space": d.page, "pgup": -d.page}
	switch {
	case key == "ctrl+c":
		d.closeDialog()
	case d.busy:
	case key == "esc":
		d.choose('q')
	case !offered:
		d.top += scroll[key]
	case key[0] == review.EditKey:
		d.edit()
	case key[0] == review.CommentKey:
		d.comment()
	default:
		d.choose(key[0])
	}
}

func (d *reviewDialog) choose(key byte) {
	d.hunks.Press(key)
	d.movedOn()
}

// movedOn shows the next hunk or, after the last, carries the choices out.
func (d *reviewDialog) movedOn() {
	d.top, d.notice = 0, ""
	if !d.hunks.Done() {
		return
	}
	d.closeDialog()
	refine := func(result) {
		d.resumeTurn()
		if args := d.hunks.Refinement(); args != nil {
			d.start(&running{typed: d.hunks.CommentsAsText()}, commands.Action{Verb: "refine", Args: args})
		}
	}
	if decisions := d.hunks.Decisions(); len(decisions) > 0 {
		d.start(&running{then: refine}, decisions...)
	} else {
		refine(result{})
	}
}

func (d *reviewDialog) comment() {
	back := func() { d.openDialog(d) }
	ask := d.askLine("What should change here? Comments are sent together, at the end.", func(text string) {
		back()
		d.hunks.SetComment(text)
		d.movedOn()
	}, back)
	ask.input.SetText(d.hunks.Comment())
	ask.above = d.drawHunk
}

func (d *reviewDialog) edit() {
	var action *commands.Action
	d.busy = true
	d.handOver(func() (err error) {
		action, err = d.hunks.Edit(d.Editor)
		return err
	}, func(err error) {
		d.busy, d.notice = action != nil, ""
		if err != nil {
			d.notice = "The hunk is as it was: " + err.Error()
		}
		if action != nil {
			d.start(&running{then: d.edited}, *action)
		}
	})
}

func (d *reviewDialog) edited(r result) {
	d.busy = false
	if r.err == nil && r.view != nil {
		d.hunks.Update(r.view)
	}
}

func (d *reviewDialog) draw(rows int) ([]string, *tea.Cursor) {
	at, of := d.hunks.Position()
	keys := d.Menu(fmt.Sprintf("Apply %d/%d?", at, of), d.hunks.Options(), d.width)
	return append(d.drawHunk(rows-len(keys)), keys...), nil
}

// drawHunk fits the hunk in rows, between its file's name and its remarks.
func (d *reviewDialog) drawHunk(rows int) []string {
	remarks := d.hunks.Remarks(d.Palette)
	if d.notice != "" {
		remarks = slices.Insert(remarks, 0, d.Red(terminal.OneLine(d.notice)))
	}
	remarks = d.cut(remarks)
	remarks = remarks[:min(len(remarks), max(rows/2, 0))]

	lines := d.cut(d.hunks.Lines(d.Palette))
	if room := rows - 1 - len(remarks); len(lines) > room {
		d.page = max(room-1, 1)
		d.top = max(min(d.top, len(lines)-d.page), 0)
		position := fmt.Sprintf("lines %d-%d of %d · Space, Up and Down scroll", d.top+1, d.top+d.page, len(lines))
		lines = append(lines[d.top:d.top+d.page], d.Yellow(position))
	}
	return slices.Concat([]string{d.hunks.Heading(d.Palette)}, lines, remarks)
}

// cut breaks lines that are wider than the screen, so that the frame hides nothing of them.
func (s *screen) cut(lines []string) (rows []string) {
	for _, line := range lines {
		rows = append(rows, markdown.CutLines(expandTabs(line), s.width)...)
	}
	return rows
}
