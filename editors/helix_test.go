//go:build unix

package editors_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"
)

func TestHelixStory(t *testing.T) {
	w := newWorld(t, storyProject(), "hx")
	tellStory(w, "helix", func() editor { return openHelix(w) })
}

func TestStockHelix(t *testing.T) {
	w := newWorld(t, commentedProject(), "hx")
	w.writeHome(".config/helix/languages.toml", snippet(t, "helix.md", "Set up by hand", "toml"))
	tellStockStory(w, func() stockEditor { return openHelix(w) })
}

func TestHelixFixesGoplsDiagnostic(t *testing.T) {
	w := newWorld(t, brokenProject(), "hx")
	tellGoplsStory(w, "helix", func() stockEditor { return openHelix(w) })
}

type helix struct{ *terminal }

func openHelix(w *world) helix {
	h := helix{w.openTerminal("COLORTERM=truecolor hx client.go")}
	h.sees(`NOR +client\.go`)
	h.ready()
	return h
}

// ready waits until pillion serves the current file.
func (h helix) ready() {
	h.insist("pillion's commands", func() {
		h.escape()
		h.Type(":lsp-workspace-command pillion.acc")
	}, h.showing(`pillion\.accept`))
	h.escape()
}

func (h helix) edit(file string) {
	h.Type(":open " + file + "\r")
	h.sees(`NOR +` + regexp.QuoteMeta(file))
}

// goTo leaves a bare cursor on the first line that holds text.
func (h helix) goTo(text string) { h.Type("gg/" + regexp.QuoteMeta(text) + "\r;") }

func (h helix) pick(title string) {
	h.t.Helper()
	want := regexp.MustCompile(title)
	answered := func() bool { return h.selected() != "" || h.showing(`No code actions`)() }
	h.await(fmt.Sprintf("the action %q", title), func() bool {
		h.escape()
		h.await("no menu", func() bool { return !answered() })
		h.Type(" a")
		h.await("the menu", answered)
		// The menu scrolls, and wraps around.
		seen := map[string]bool{"": true}
		for entry := h.selected(); !seen[entry]; entry = h.selected() {
			if want.MatchString(entry) {
				h.Press("Enter")
				return true
			}
			seen[entry] = true
			h.Press("Down")
			within(5*time.Second, func() bool { return h.selected() != entry && h.selected() != "" }) // a lone entry stays
		}
		return false
	})
}

// selected returns the menu's current entry, which the default theme draws on white.
func (h helix) selected() string {
	match := regexp.MustCompile("\x1b\\[48;2;255;255;255m([^\x1b\n]+)").FindStringSubmatch(h.Styled())
	if match == nil {
		return ""
	}
	return match[1]
}

func (h helix) inReview() { h.sees(`NOR .*\.diff`); h.ready() }

// command presses keys and lets their job end. A save that ends late can write
// over the job's message, so the story's next step is what judges it.
func (h helix) command(keys, message string) {
	h.Type(keys)
	within(patience/4, h.showing(message))
}

// prompt types into the box that keys open, and waits to be back from its page.
func (h helix) prompt(keys, text string) {
	h.Type(keys + text)
	h.sees(`rename-to:`)
	h.Press("Enter")
	h.await("the page go", func() bool { return !h.showing(`pillion-prompt`)() })
}

func (h helix) search(query string)   { h.prompt(" is", query) }
func (h helix) describe(image string) { h.prompt(" ip", image) }
func (h helix) ask(prompt string)     { h.prompt("gg ii", prompt) }
func (h helix) acceptAll()            { h.command(" iA", `accepted hunks`) }
func (h helix) undo(int)              { h.command(" iu", `undid hunks`) }
func (h helix) save()                 { h.Type(":write-all\r") }

func (h helix) seesAnswer(text string) {
	h.sees(`(?i)(results|description|answer) ready`)
	h.Type(" io")
	h.sees(`(?s)` + regexp.QuoteMeta(text) + `.*NOR .*\.md`)
	h.edit("client.go")
	h.await("the marker go", func() bool { return !h.showing(`(?i)(results|description|answer) ready`)() })
}

func (h helix) approve(command string) {
	h.sees("with the network: " + regexp.QuoteMeta(command)) // the progress line has the command before the question does
	h.Type(" iy")
}

func (h helix) appendToFirstLine(text string) {
	h.Type("ggA" + text)
	h.escape()
	h.sees(regexp.QuoteMeta(text))
}

// seesProposal reads the diagnostic on the line where it was asked for.
func (h helix) seesProposal(hunks int) {
	h.Type("gg")
	h.sees(fmt.Sprintf(`Proposal ready.*%d hunks`, hunks))
}

func (h helix) decide(verb, old string, _ int) {
	h.goTo(old)
	h.pick(`(?i)` + verb + ` hunk`)
	h.sees(`(?m)^ +\d+ +` + regexp.QuoteMeta(old)) // with no marker in the gutter
}
