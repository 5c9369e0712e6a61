package chat

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// A name such as "my notes.txt" or "copy (1).png" is longer than a word, so only the files can tell where it ends.

// namesOf returns a copy of a request in which to look for the names of files. Each @name that is
// longer than a word has moved from Prompt to Attach. The model is sent the original, not this copy.
func (t *turn) namesOf(ctx context.Context, a AskArgs) AskArgs {
	a.Attach = slices.Clone(a.Attach)
	parts := strings.SplitN(a.Prompt, "@", maxMentions+1)
	a.Prompt = parts[0]
	for _, part := range parts[1:] {
		name := t.longNameAtStart(part)
		if name == "" {
			a.Prompt += "@" + part
			continue
		}
		a.Prompt += " " + part[len(name):]
		a.Attach = appendNew(a.Attach, []string{name})
	}
	a.Prompt = t.spacedPrompt(ctx, a)
	return a
}

// longNameAtStart returns the longest start of text that goes past its first word and names a file or folder, or "".
func (t *turn) longNameAtStart(text string) string {
	const longest = 255
	const closers = ".)>"
	line, _, _ := strings.Cut(text, "\n")
	line, _, _ = strings.Cut(line, "/..") // which would resolve the words before it away
	word := strings.TrimRight(upTo(line, endsWord), closers)
	for end := min(len(line), longest); word != "" && end > len(word); end-- {
		name, rest := line[:end], strings.TrimLeft(line[end:], closers)
		next, _ := utf8.DecodeRuneInString(rest)
		endsHere := rest == "" || endsWord(next) || isUnspaced(next)
		// Some systems ignore a space or a dot at the end of a name.
		if endsHere && strings.TrimRight(name, " .") == name && t.exists(name) {
			return name
		}
	}
	return ""
}

// exists reports whether the workspace or the turn's draft has a file or folder of that name.
func (t *turn) exists(name string) bool {
	path, err := t.Workspace.Resolve(name)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil || t.draft.Changed(name)
}
