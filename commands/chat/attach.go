package chat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pillion/engines/agent/event"
	"pillion/engines/search"
	"pillion/engines/vision"
)

const (
	maxNamedFiles = 8
	maxMentions   = 100 // words of a prompt that are looked up
	maxListed     = 200 // names of an attached folder
)

// A mention is a word of a request that may name something to send along.
type mention struct {
	name string
	// asked is set for a name after an @, or in Attach: if it cannot be sent, the user is told.
	asked bool
}

// isPicture reports whether the file is attached as a picture. An SVG file is sent as text.
func (m mention) isPicture() bool {
	return vision.IsImagePath(m.name) && !strings.HasSuffix(m.name, ".svg")
}

// mentionsOf returns what a request names, in order.
func mentionsOf(a AskArgs) (mentions []mention) {
	prompt := a.Prompt
	for _, name := range a.Attach {
		mentions = append(mentions, mention{name, true})
		if strings.Contains(name, " ") { // its first word is no name of its own
			prompt = strings.ReplaceAll(prompt, "@"+name, "")
		}
	}
	for _, quoted := range quotedMention().FindAllStringSubmatch(prompt, -1) {
		if !search.IsURL(quoted[1]) { // @"https://…" is a string literal in pasted Objective-C or C#
			mentions = append(mentions, mention{quoted[1], true})
		}
	}
	unasked := 0
	for field := range strings.FieldsSeq(prompt) {
		if url, ok := strings.CutPrefix(field, "@"); ok && search.IsURL(url) {
			mentions = append(mentions, mention{strings.TrimRight(url, ".,;"), true})
			continue
		}
		for word := range strings.FieldsFuncSeq(field, endsWord) {
			word = strings.TrimRight(strings.TrimLeft(word, "(<"), ".)>")
			name, asked := strings.CutPrefix(word, "@")
			switch {
			case name == "":
			case asked:
				mentions = append(mentions, mention{name, true})
			case isPath(name) && unasked < maxMentions:
				unasked++
				mentions = append(mentions, mention{name, false})
			}
		}
	}
	return mentions[:min(len(mentions), 2*maxMentions+len(a.Attach))]
}

// quotedMention is a name with spaces, as in @"my notes.txt".
var quotedMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)@"([^"\n]+\.\w+)"`) })

// isPath tells a file's name from a plain word, which is prose even if a file has that name.
func isPath(name string) bool {
	return strings.ContainsAny(name, `./\`) || strings.HasSuffix(name, "file")
}

func endsWord(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`“”‘’,;:!?，。：；", r)
}

// addAttachments adds what the request names. The files that it only mentions get about room bytes.
func (t *turn) addAttachments(ctx context.Context, b *brief, a AskArgs, room int) error {
	a = t.namesOf(ctx, a)
	var seen []mention
	for _, m := range mentionsOf(a) {
		if slices.Contains(seen, m) || m.isPicture() {
			continue
		}
		seen = append(seen, m)
		if !m.asked {
			if bool(t.Config.BuiltinTools.Filesystem) && len(b.files) < maxNamedFiles && b.fileBytes() <= room {
				_ = t.addFile(b, m.name) // most such words name no file
			}
			continue
		}
		err := t.addAsked(ctx, b, m.name)
		// In a prompt, @Override and @ana are words like any other.
		isProse := errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(m.name, `./\`) && !slices.Contains(a.Attach, m.name)
		if err != nil && !isProse && ctx.Err() == nil {
			t.Warn(fmt.Sprintf("@%s was not attached: %v", m.name, err))
		}
	}
	return context.Cause(ctx)
}

func (b *brief) fileBytes() (n int) {
	for _, view := range b.files {
		n += len(view.Text)
	}
	return n
}

// addAsked adds something that the user asked to attach.
func (t *turn) addAsked(ctx context.Context, b *brief, name string) error {
	switch {
	case name == "diff":
		return t.addDiff(ctx, b)
	case search.IsURL(name):
		return t.addPage(ctx, b, name)
	}
	if t.addFolder(b, name) {
		return nil
	}
	err := t.addFile(b, name)
	if !errors.Is(err, fs.ErrNotExist) || !isPath(name) {
		return err
	}
	path, err := t.onlyPathEndingIn(ctx, name)
	if err != nil || t.addFolder(b, path) {
		return err
	}
	return t.addFile(b, path)
}

// onlyPathEndingIn finds a name in any folder of the workspace.
func (t *turn) onlyPathEndingIn(ctx context.Context, name string) (string, error) {
	paths, err := PathsEndingIn(ctx, t.Workspace, name)
	switch {
	case err != nil:
		return "", err
	case len(paths) == 0:
		return "", fmt.Errorf("no file of the workspace has that name: %w", fs.ErrNotExist)
	case len(paths) > 1:
		return "", fmt.Errorf("%d files have that name, such as %s and %s", len(paths), paths[0], paths[1])
	}
	return paths[0], nil
}

func (t *turn) addFile(b *brief, name string) error {
	file, err := t.draft.Read(name)
	if err != nil {
		return err
	}
	if slices.Contains(b.attached, event.Attachment{Kind: event.File, Name: file.Path}) || b.current != nil && b.current.Path == file.Path {
		return nil
	}
	view, err := t.viewer.Show(file.Path, 0, 0)
	if err != nil {
		return err
	}
	b.files = append(b.files, view)
	b.attach(event.File, view.Path)
	return nil
}

// addFolder adds the names in a folder, and reports whether name is one.
func (t *turn) addFolder(b *brief, name string) bool {
	names, err := t.draft.List(name)
	if err != nil {
		return false
	}
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("[and %d more]", len(names)-maxListed))
	}
	b.extras = append(b.extras, fmt.Sprintf("The folder %s holds:\n%s", name, strings.Join(names, "\n")))
	b.attach(event.Folder, name)
	return true
}

func (t *turn) addPage(ctx context.Context, b *brief, url string) error {
	page, err := t.Searcher().Fetch(ctx, search.Request{URL: url, MaxChars: search.DefaultMaxChars})
	if err != nil {
		return err
	}
	b.extras = append(b.extras, "The page "+url+" says:\n"+fenced("markdown", page.Markdown()))
	b.attach(event.Page, url)
	return nil
}
