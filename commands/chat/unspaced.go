package chat

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Japanese, Chinese and some other languages put no space after a name. A file's name may be
// in the same script as the words that follow it, so only the files can tell where it ends.

// isUnspaced reports whether r is a letter or a mark of a script whose words may touch a name.
func isUnspaced(r rune) bool {
	isMark := '\u3000' <= r && r <= '\u30ff' || '\uff00' <= r && r <= '\uffef' // with the kana
	return isMark || unicode.In(r, unicode.Han, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

var extension = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.[A-Za-z0-9]+`) })

// spacedPrompt returns a request's prompt with spaces around each @name that touches such text.
// It is for finding what the request names, and is not sent.
func (t *turn) spacedPrompt(ctx context.Context, a AskArgs) string {
	parts := strings.SplitN(a.Prompt, "@", maxMentions+1)
	spaced := parts[0]
	for _, part := range parts[1:] {
		before, _ := utf8.DecodeLastRuneInString(spaced)
		startsWord := spaced == "" || endsWord(before) || before == '('
		word, name := upTo(part, endsWord), ""
		switch {
		case !startsWord && !isUnspaced(before):
		case strings.HasPrefix(part[len(word):], "://"):
			name = addressAtStart(upTo(part, unicode.IsSpace))
		case !startsWord: // it may be an e-mail address
			name = t.existingName(ctx, word)
		case strings.ContainsFunc(word, isUnspaced):
			name = cmp.Or(t.existingName(ctx, word), fileNameAtStart(word))
		}
		if name == "" {
			spaced += "@" + part
		} else {
			spaced += " @" + name + " " + part[len(name):]
		}
	}
	return spaced
}

// upTo returns text up to the first rune for which ends holds.
func upTo(text string, ends func(rune) bool) string {
	if end := strings.IndexFunc(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}

// existingName returns the longest start of a word that names something to attach, or "".
func (t *turn) existingName(ctx context.Context, word string) string {
	names := possibleNames(word)
	for _, name := range names {
		if name == "diff" || t.exists(name) {
			return name
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !isPath(name) })
	if len(names) == 0 {
		return ""
	}
	endsIn := func(rel, name string) bool { return strings.HasSuffix(rel, "/"+name) }
	paths, _ := findPaths(ctx, t.Workspace, func(rel string) bool { // what it cannot read counts as missing
		return slices.ContainsFunc(names, func(name string) bool { return endsIn(rel, name) })
	})
	for _, name := range names {
		if slices.ContainsFunc(paths, func(rel string) bool { return endsIn(rel, name) }) {
			return name
		}
	}
	return ""
}

// possibleNames returns a word and those of its starts that unspaced text follows, the longest first.
func possibleNames(word string) (names []string) {
	const longestPath = 1024
	for i, r := range word[:min(len(word), longestPath)] {
		if i == 0 || !isUnspaced(r) {
			continue
		}
		// A folder does not stand in for a missing file in it, or for one whose name starts like its own.
		last, _ := utf8.DecodeLastRuneInString(word[:i])
		inFileName := (last == '/' || isUnspaced(last)) && extension().MatchString(word[i:])
		if !inFileName {
			names = append(names, word[:i])
		}
	}
	if whole := strings.TrimRight(word, ".)>"); whole != "" {
		names = append(names, whole)
	}
	slices.Reverse(names)
	return names
}

// fileNameAtStart returns the start of a word that looks like a file's name, or "".
func fileNameAtStart(word string) string {
	at := extension().FindStringIndex(word)
	if at == nil {
		return ""
	}
	return word[:at[1]] + upTo(word[at[1]:], isUnspaced)
}

// addressAtStart cuts unspaced text off a URL, unless that begins a part of it, as the title of a wiki's page does.
func addressAtStart(word string) string {
	address := upTo(word, isUnspaced)
	if strings.TrimRight(address, "/=#_-") != address {
		return word
	}
	return address
}
