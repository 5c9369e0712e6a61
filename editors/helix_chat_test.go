//go:build unix

package editors_test

import (
	"slices"
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
)

// TestHelixChat holds a conversation with the keys that set-up writes.
func TestHelixChat(t *testing.T) {
	w := newWorld(t, project(), "hx")
	words := slices.Repeat([]string{"Retries ", "need ", "a ", "limit.\n"}, 6)
	answer, release := llmtest.HeldAfter(12, llmtest.Text(words...).WithCalls(lastReplace("client.go", attemptsEdit, "Try three times")))
	model := llmtest.New(t, answer, llmtest.Text("Because networks fail."))
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.pillion("setup", "helix")
	h := openHelix(w)

	h.Type(" it")
	h.sees(`(?s)New conversation.*Your message.*chat\.md`)
	h.ready()
	h.Type("iadd retries to @clie")
	h.sees(`(?s)@clie.*client\.go.*INS`)
	h.Press("Tab")
	h.Press("Enter")
	h.sees(`to @client\.go`)
	h.Press("M-Enter")
	h.sees(`(?s)Retries need a limit.*Working`)

	t.Log("typing goes on in the draft while the answer arrives")
	h.Type("why ")
	release()
	h.Type("so many")
	h.sees(`(?s)Try three times.*Your message\s+\d+ +why so many`)
	h.pick(`Accept all`)
	h.sees(`You accepted hunk 1`)
	w.saved(h.save, edited(project(), "client.go", attemptsEdit))

	h.Type(" i\r")
	h.sees(`Because networks fail`)
	wantIn(t, model.Wait(2).Body, "add retries to @client.go")
	wantIn(t, model.Wait(2).Last().Text, "why so many")

	h.Type(" iT")
	h.sees(`New conversation`)
	h.pick(`Past conversations`)
	h.sees(`Pick one`)
	h.pick(`why so many`)
	h.sees(`Because networks fail`)
}

func TestHelixUndoBringsBackADeletedDraft(t *testing.T) {
	w := newWorld(t, project(), "hx")
	w.pillion("setup", "helix")
	h := openHelix(w)
	h.Type(" it")
	h.sees(`(?s)New conversation.*Your message.*chat\.md`)
	h.ready()
	h.Type("ikeep this")
	h.escape()
	h.sees(`keep this`)

	h.Type("%d")
	h.await("the page without the draft", func() bool {
		screen := h.Text()
		return strings.Contains(screen, "Your message") && !strings.Contains(screen, "keep this")
	})
	h.Type("u")
	h.await("pillion's repair undone", func() bool { return !h.showing(`Your message`)() })
	h.Type("u")
	h.sees(`Your message\s+\d+ +keep this`)
}
