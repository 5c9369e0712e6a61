package chatdoc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/lspwire"
	"pillion/engines/prose"
	"pillion/lsp/label"
	"pillion/lsp/marker"
)

// draftHeading is the line below which the user writes.
const draftHeading = "\n## Your message\n"

// render returns pillion's part of the document. The caller holds c.mu.
func (c *Chat) render() string {
	var page strings.Builder
	page.WriteString("# " + cmp.Or(c.title, "New conversation") + "\n\n")
	header := c.header()
	if header != "" {
		page.WriteString(header + "\n\n")
	}
	if c.firstTurn > 1 {
		fmt.Fprintf(&page, "*%s before this; `/all` shows them.*\n\n", prose.Count(c.firstTurn-1, "turn"))
	}
	transcript := c.transcript.Markdown(c.firstTurn)
	page.WriteString(transcript)

	const screen = 1000 // bytes, after which the header is likely out of sight
	foot := []string{"---", c.status, c.notice}
	if len(transcript) > screen {
		foot = slices.Insert(foot, 1, header)
	}
	if transcript == "" && c.notice == "" {
		foot = append(foot, c.welcome())
	}
	page.WriteString(strings.Join(slices.DeleteFunc(foot, func(part string) bool { return part == "" }), "\n\n") + "\n")

	// The same heading in an answer must not make the rest of that answer the user's draft.
	const inert = "\n## Your message:\n"
	owned := page.String()
	for strings.Contains(owned, draftHeading) {
		owned = strings.ReplaceAll(owned, draftHeading, inert)
	}
	return owned + draftHeading
}

// header says who answers, how full its window is, and the cost.
func (c *Chat) header() string {
	meter := c.meter
	if picked := c.state.Answerer.Label; picked != "" && picked != meter.Model {
		meter.Model, meter.Window = picked, 0
	}
	if c.state.Role == "" {
		return meter.String()
	}
	return strings.TrimPrefix(meter.String()+" · as "+c.state.Role, " · ")
}

func (c *Chat) welcome() string {
	return "Write below, and send it with " + c.client.ActionsKey + ".\n`@` adds a file, and `/help` lists the commands."
}

// statusOf says what a conversation's jobs are doing, and what waits for the user.
func statusOf(scene *marker.Scene, session string) string {
	key := scene.Client.ActionsKey
	var parts []string
	for _, t := range scene.Running(session) {
		questions := t.Status().Questions
		for _, q := range questions {
			detail := prose.Fence("", label.EscapeInvisible(q.Detail))
			parts = append(parts, fmt.Sprintf("**%s?** Approve or deny it with %s.\n%s", label.Message(q.Title), key, detail))
		}
		if len(parts) == 0 {
			parts = append(parts, strings.TrimSpace("*Working…* "+label.Title(t.Activity())))
		}
	}
	for _, r := range scene.Pending(session) {
		parts = append(parts, fmt.Sprintf("**To review, with %s:** %s\n%s", key, label.Title(r.Summary), r.Tally()))
	}
	return strings.Join(parts, "\n\n")
}

// split returns the user's draft in a document whose own part was last known to be owned.
// With intact, that part is still as it was.
func split(content, owned string) (draft string, intact bool) {
	if draft, intact := strings.CutPrefix(content, owned); intact && owned != "" {
		return draft, true
	}
	if _, draft, found := strings.Cut(content, draftHeading); found {
		return draft, false
	}
	// The heading has been damaged. Whatever follows the damage may be the user's, so it is kept.
	same, _ := lspwire.CommonEnds(content, owned)
	draft = content[same:]
	for i := range len(draftHeading) - 1 {
		if rest, found := strings.CutPrefix(draft, draftHeading[i:]); found {
			return rest, false
		}
	}
	return draft, false
}
