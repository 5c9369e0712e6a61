package conversation

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// keyHelp lists the keys for /help.
var keyHelp = [][2]string{
	{"Enter", "Send; during a run, steer it"},
	{"Ctrl+J", "Break the line"},
	{"Esc", "Stop the run, and keep its work"},
	{"@", "Attach a file, a folder, a URL or the git diff"},
	{"Up, Down", "Recall a message"},
	{"Tab", "Complete, or move in a menu"},
	{"Ctrl+O", "Read the whole transcript, unfolded"},
	{"Ctrl+G", "Write the message in your editor"},
	{"Ctrl+V", "Attach the picture on the clipboard"},
	{"Ctrl+N", "Start a new conversation"},
	{"Ctrl+C", "Stop the run, or clear the message, or leave"},
}

// A draft is what goes with the message in the composer.
type draft struct {
	begun    time.Time // when its first character was typed
	input    string    // that was piped in
	images   []string
	mentions []string // that were completed, and so may hold spaces
	replaces bool     // it takes the place of the last message
}

const clipboard = "clipboard:"

// String says what the user has to know before sending. It may be empty.
func (d draft) String() string {
	var parts []string
	if d.replaces {
		parts = append(parts, "replaces the last message, and takes its turn back")
	}
	if d.input != "" {
		parts = append(parts, "with the piped text")
	}
	switch {
	case slices.Contains(d.images, clipboard):
		parts = append(parts, "with the picture on the clipboard")
	case len(d.images) > 0:
		parts = append(parts, "with the pictures")
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, " · ") + " · Esc cancels"
}

// press gives a key to the first that wants it: a dialog, the completion, a menu, the screen, the composer.
func (s *screen) press(msg tea.KeyPressMsg) {
	key := msg.String()
	switch {
	case s.leaving:
	case key == "ctrl+z":
		s.do(tea.Suspend)
	case s.dialog != nil:
		s.dialog.update(msg)
	case s.completion.open() && s.pressInCompletion(key):
	case s.menu() != nil && s.pressInMenu(s.menu(), key):
	case s.pressShortcut(key):
	case key == "enter":
		s.lastTyped = time.Now()
		s.submit()
	default:
		s.write(msg)
		if key != "up" && key != "down" { // a recalled command must not keep the next Up from the history
			s.complete()
		}
	}
}

func (s *screen) paste(msg tea.PasteMsg) {
	if s.dialog != nil {
		s.dialog.update(msg)
		return
	}
	if m := s.menu(); m != nil {
		m.engaged = false
	}
	s.write(msg)
	s.completion.close()
}

func (s *screen) write(msg tea.Msg) {
	s.lastTyped = time.Now()
	if s.composer.Empty() {
		s.draft.begun = s.lastTyped
	}
	s.composer.Update(msg)
}

// pressShortcut reports whether the key is one of the screen's own.
func (s *screen) pressShortcut(key string) bool {
	switch {
	case key == "esc":
		s.escape()
	case key == "ctrl+c":
		s.interrupt()
	case key == "ctrl+d" && s.composer.Empty():
		s.leaving = true
	case key == "ctrl+o":
		s.readTranscript()
	case key == "ctrl+n":
		s.startNew()
	case key == "ctrl+g":
		s.writeInEditor()
	case key == "ctrl+v" && !slices.Contains(s.draft.images, clipboard):
		s.draft.images = append(s.draft.images, clipboard)
	default:
		return false
	}
	return true
}

func (s *screen) escape() {
	switch {
	case len(s.jobs) > 0:
		s.stop()
	case s.draft.String() != "":
		s.draft = draft{}
	default:
		s.offers, s.planning = nil, false
	}
}

func (s *screen) interrupt() {
	s.completion.close()
	switch {
	case slices.ContainsFunc(s.jobs, func(j *running) bool { return !j.stopped }):
		s.stop()
	case !s.composer.Empty():
		s.composer.Take() // Up brings it back
		s.draft = draft{}
	default:
		s.leaving = true
	}
}

func (s *screen) writeInEditor() {
	text := s.composer.Text()
	s.handOver(func() (err error) {
		text, err = s.Editor("message.md", text)
		return err
	}, func(err error) {
		if err != nil {
			s.transcript.fail(err.Error())
			return
		}
		s.composer.SetText(strings.TrimSpace(text))
	})
}
