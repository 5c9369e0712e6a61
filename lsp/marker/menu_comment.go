package marker

import (
	"slices"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/engines/vision"
	"pillion/lsp/command"
	"pillion/lsp/comment"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/lsp/review"
	"pillion/lsp/task"
)

func (m *menu) addComment(c *comment.Comment) {
	prompt := label.Title(c.Prompt)
	where := command.Where{URI: m.here.URI, Range: new(m.doc.RangeOf(c.Start, c.End)), Comment: true}
	switch meta := m.doc.Meta; {
	case c.Mode == comment.Search:
		m.fix("Search the web: "+prompt, "search", where)
	case meta != nil && meta.Proposal != "":
		m.fix("Refine the proposal: "+prompt, "refine", where)
	case meta != nil && meta.Plan:
		m.fix("Revise the plan: "+prompt, "ask", where)
	case meta != nil:
		m.fix("Follow up: "+prompt, "ask", where)
	case c.Mode == comment.Plan:
		m.fix("Plan: "+prompt, "ask", where)
	default:
		if nearby := m.proposalNear(c); nearby != nil && !m.asked(c) {
			m.fix("Refine the proposal: "+prompt, "refine", project.HunkRef{ID: nearby.ID}, where)
		}
		m.fix("Run: "+prompt, "ask", where)
		m.addNamed(c.Prompt, where)
		m.addUsers(c.Prompt)
	}
}

// asked reports whether a comment, as it stands, is being worked on or has a
// proposal waiting. Its menu then starts with what comes next.
func (m *menu) asked(c *comment.Comment) bool {
	at, text := document.Place{Path: m.doc.Path, Line: c.First}, m.doc.Text[c.Start:c.End]
	for _, t := range m.scene.Tasks {
		if t.At.Place() == at && t.Source == text && (!t.Concluded || !t.Dismissed && t.DocumentPath != "" && t.Status().Err == nil) {
			return true
		}
	}
	return slices.ContainsFunc(m.scene.Reviews, func(r *review.Review) bool {
		return r.Pending() && r.At.Place() == at && r.Comment != nil && r.Comment.Text == text
	})
}

// running reports whether a job is at work on a comment.
func (m *menu) running(c *comment.Comment) bool {
	at := document.Place{Path: m.doc.Path, Line: c.First}
	return slices.ContainsFunc(m.scene.Tasks, func(t *task.Task) bool { return !t.Concluded && t.At.Place() == at })
}

// proposalNear returns the proposal that a comment is most likely about: the one that was
// asked for there, or the only one with a hunk beside it.
func (m *menu) proposalNear(c *comment.Comment) *review.Review {
	for _, r := range slices.Backward(m.scene.Reviews) {
		if r.Pending() && r.At.Place() == (document.Place{Path: m.doc.Path, Line: c.First}) {
			return r
		}
	}
	if nearby := m.scene.Reviews.PendingAt(m.doc.Path, m.doc, c.First, c.Last+1); len(nearby) == 1 {
		return nearby[0]
	}
	return nil
}

// addNamed offers what can be done with the first picture and the pages that a prompt names.
func (m *menu) addNamed(prompt string, where command.Where) {
	images := chat.ImagesIn(prompt)
	if len(images) == 0 && strings.Contains(strings.ToLower(prompt), "clipboard") {
		images = []string{vision.Clipboard}
	}
	if len(images) > 0 {
		m.addImage(images[0], where, false)
	}
	for _, l := range chat.LinksIn(prompt) {
		if !l.Image {
			m.addPage(l.Target)
		}
	}
}

// addHunkComments offers to send all the comments of a review diff as one refinement. A lone
// comment at the cursor, c, has an action of its own.
func (m *menu) addHunkComments(c *comment.Comment) {
	r := m.scene.Reviews.Get(m.doc.Proposal())
	if r == nil || r.Revision != m.doc.Meta.Revision {
		return
	}
	general, comments := review.CommentsIn(m.doc.Mapper)
	count := len(general) + len(comments)
	if count == 0 || count == 1 && c != nil {
		return
	}
	args := chat.RefineArgs{Prompt: strings.Join(general, "\n"), Comments: comments}
	args.ID, args.Revision = r.ID, r.Revision
	m.fix("Send "+prose.Count(count, "comment")+" as one refinement", "refine", args, command.Where{URI: m.here.URI})
}
