package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/page"
	"pillion/engines/prose"
)

// Markdown is the result as a page for people.
func (r *Result) Markdown() string {
	var b strings.Builder
	if r.Mode == "search" {
		fmt.Fprintf(&b, "# %s\n\n", page.Escape(prose.Line(*r.Query, 200)))
	}
	for _, e := range r.Results {
		if len(r.Results) > 1 {
			fmt.Fprintf(&b, "## %s\n\n", map[string]string{Web: "Web", X: "X"}[e.RequestedSource])
		}
		if e.Reading != nil {
			e.writePage(&b)
		} else {
			e.writeItems(&b)
		}
		for _, note := range e.Notes() {
			fmt.Fprintf(&b, "> %s\n\n", page.Escape(note))
		}
		if e.Engine != nil {
			fmt.Fprintf(&b, "*%s, %.1f s*\n\n", *e.Engine, *e.DurationSeconds)
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Answer is the engine's own summary of what it found, if it wrote one.
func (e Entry) Answer() string {
	if e.answered {
		return e.Summary
	}
	return ""
}

// Notes are the doubts and warnings that matter to a reader of Answer, Items
// and Content.
func (e Entry) Notes() []string {
	var notes []string
	for _, note := range slices.Concat(e.Uncertainty, e.Warnings) {
		if !strings.HasSuffix(note, mechanical) {
			notes = append(notes, note)
		}
	}
	return notes
}

func (e Entry) writeItems(b *strings.Builder) {
	if answer := e.Answer(); answer != "" {
		b.WriteString(page.Escape(answer) + "\n\n")
	}
	for i, item := range e.Items {
		marker := fmt.Sprintf("%d. ", i+1)
		b.WriteString(marker + page.LinkTo(cmp.Or(item.Title, item.URL), item.URL))
		if item.PublishedAt != "" {
			fmt.Fprintf(b, " (%s)", page.Escape(item.Date()))
		}
		if item.Snippet != "" {
			fmt.Fprintf(b, "  \n%*s%s", len(marker), "", page.Escape(prose.Line(item.Snippet, 400)))
		}
		b.WriteString("\n\n")
	}
	for i, item := range e.Items {
		if item.Content == "" && item.ReadError == "" {
			continue
		}
		fmt.Fprintf(b, "---\n\n**From %d, %s**\n\n", i+1, page.LinkTo(cmp.Or(item.Title, item.URL), item.URL))
		b.WriteString(cmp.Or(item.Content, "> Not read: "+page.Escape(item.ReadError)) + "\n\n")
	}
}

// markdown returns the content in a form that other Markdown can follow.
func (r *Reading) markdown() string {
	if r.Verbatim {
		return prose.Fence("", r.Content)
	}
	cutInCode := r.NextOffset > 0 && strings.Count("\n"+r.Content, "\n```")%2 == 1
	if cutInCode {
		return r.Content + "\n```"
	}
	return r.Content
}

func (e Entry) writePage(b *strings.Builder) {
	content := e.markdown()
	if e.Title != "" && !strings.HasPrefix(content, "# ") {
		fmt.Fprintf(b, "# %s\n\n", page.Escape(e.Title))
	}
	fmt.Fprintf(b, "%s\n\n---\n\n%s\n\n", content, page.LinkTo(e.Address, e.Address))
}
