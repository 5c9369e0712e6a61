package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/prose"
)

// Markdown lays the report out for a person or a text-only model. Sections
// with nothing in them are left out.
func (r *Report) Markdown() string {
	var b strings.Builder
	if r.Summary != "" {
		fmt.Fprintf(&b, "%s\n", Inline(r.Summary))
	}
	if text := strings.TrimRight(r.OCR.FullText, " \t\r\n"); text != "" {
		fmt.Fprintf(&b, "\n## Text\n\n%s\n", prose.Fence("text", text))
	}
	section := func(title string, items []string) {
		items = slices.DeleteFunc(slices.Clone(items), func(s string) bool { return strings.TrimSpace(s) == "" })
		if len(items) > 0 {
			fmt.Fprintf(&b, "\n## %s\n\n", title)
			for _, item := range items {
				fmt.Fprintf(&b, "- %s\n", Inline(item))
			}
		}
	}

	var layout []string
	for _, region := range slices.SortedStableFunc(slices.Values(r.Layout.Regions), func(a, b Region) int {
		return cmp.Compare(a.ReadingOrder, b.ReadingOrder)
	}) {
		layout = append(layout, join(": ", region.Type, region.Text))
	}
	section("Layout", layout)

	meaning := []string{labelled("Scene", r.Semantics.Scene), labelled("Purpose", r.Semantics.Intent)}
	for _, e := range r.Semantics.Entities {
		meaning = append(meaning, join(": ", join(", ", e.Name, e.Type), e.Evidence))
	}
	for _, rel := range r.Semantics.Relations {
		meaning = append(meaning, join(" → ", rel.Subject, rel.Predicate, rel.Object))
	}
	section("Meaning", meaning)

	look := []string{labelled("Colours", join(", ", r.Visual.DominantColors...)), labelled("Style", r.Visual.Style)}
	section("Look", append(look, r.Visual.Notes...))
	section("Uncertain", r.Uncertainty)
	return b.String()
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + text
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// Inline puts text on one line and keeps it text: a picture's words must not
// become markup, least of all an image that a preview would fetch.
func Inline(text string) string {
	text = strings.NewReplacer(`\`, `\\`, "<", `\<`, "![", `!\[`, "](", `]\(`, "```", "\\`\\`\\`", "~~~", `\~~~`).Replace(text)
	return strings.Join(strings.Fields(text), " ")
}
