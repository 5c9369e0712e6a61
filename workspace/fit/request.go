package fit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Request is what the user asked for. It decides which of a reply's changes are slips.
type Request struct {
	Text string
	// Subjects are definitions that the request is about without naming them, such as those that are selected.
	Subjects []string
}

// A topic is a list of words, any of which shows that a request is about it.
// Words of other languages match none, and the cautious rules then hold.
type topic string

const (
	forComments   topic = "comment comments docstring docstrings doc docs document documentation jsdoc godoc typo typos todo"
	forLayout     topic = "reformat formatting indent indentation whitespace space spaces spacing quotes semicolon semicolons blank pep8"
	forRemoval    topic = "remove delete drop"
	forAdding     topic = "add append also too"
	forRenaming   topic = "rename"
	forEverything topic = "everywhere functions methods callers"
	forStatements topic = "call print log invoke register"
	forExporting  topic = "export exports exported unexport"
	forVisibility topic = "pub public private protected visibility"
	forMethods    topic = "method methods"
)

var fileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\w/-]+\.(?:py|go|[cm]?[jt]sx?|rs|rb|java|kt|cs|c|h|cpp|php|lua|sh)\b`)
})

// wording is a request, ready for look-ups.
type wording struct {
	Request
	words []string // but for those in files' names
	lower []string
}

func (r Request) wording() wording {
	prose := fileName().ReplaceAllString(r.Text, "")
	prose = strings.Map(func(r rune) rune {
		if JoinsWords(r) {
			return ' '
		}
		return r
	}, prose)
	return wording{Request: r, words: words(prose), lower: words(strings.ToLower(prose))}
}

// JoinsWords reports whether r is of a script that puts no space between its words and a name from code.
func JoinsWords(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func (w wording) asks(t topic) bool {
	for word := range strings.FieldsSeq(string(t)) {
		if slices.Contains(w.lower, word) {
			return true
		}
	}
	return false
}

// names reports whether the request is about the definition or variable of that name.
func (w wording) names(name string) bool {
	if name == "" {
		return false
	}
	name = name[strings.LastIndexByte(name, '.')+1:]
	return slices.Contains(w.words, name) || slices.Contains(w.Subjects, name)
}

var subword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// hintsAt reports whether a word of the request starts like a word in name, as "greeting" does for greetUser.
func (w wording) hintsAt(name string) bool {
	const stem = 4
	for _, piece := range subword().FindAllString(name, -1) {
		piece = strings.ToLower(piece)
		startsAlike := func(word string) bool {
			return word == piece || len(piece) >= stem && strings.HasPrefix(word, piece[:stem])
		}
		if slices.ContainsFunc(w.lower, startsAlike) {
			return true
		}
	}
	return false
}

// adds reports whether the request says in so many words to add something of that name.
func (w wording) adds(name string) bool {
	pattern := `(?i:add|create|write)(?: an?)?(?: new)?` + noun + "(?: called| named)? `?" + regexp.QuoteMeta(name) + `\b`
	return w.names(name) && regexp.MustCompile(pattern).MatchString(w.Text)
}

// Named returns the definitions of a text that the request is about. A class gives way to those of its methods that are.
func (r Request) Named(file, text string) []Definition {
	w := r.wording()
	named := slices.DeleteFunc(Definitions(file, text), func(d Definition) bool { return !w.names(d.Name) })
	var innermost []Definition
	for _, d := range named {
		if !slices.ContainsFunc(named, func(inner Definition) bool { return inner.First > d.First && inner.Last <= d.Last }) {
			innermost = append(innermost, d)
		}
	}
	return innermost
}

// Sweeps reports whether the request may reach beyond the definitions that it names.
func (r Request) Sweeps() bool { return r.wording().asks(forEverything) }

// Excerpt returns the part of a text to show a model: the definitions that the request names or,
// if it names none, as many lines as fit in room bytes. It cuts no definition short, because the model's
// version of that would lack its end.
func (r Request) Excerpt(file, text string, room int) string {
	lines := strings.SplitAfter(text, "\n")
	var pieces []string
	for _, d := range r.Named(file, text) {
		pieces = append(pieces, strings.Join(lines[d.First-1:d.Last], ""))
	}
	if len(pieces) > 0 && !r.Sweeps() {
		return strings.Join(pieces, "\n")
	}
	if len(text) <= room {
		return text
	}
	last := strings.Count(text[:room], "\n")
	for _, d := range slices.Backward(Definitions(file, text)) {
		if d.First <= last && d.Last > last && !d.isClass {
			last = d.First - 1
		}
	}
	return strings.Join(lines[:last], "") + "[the rest of the file is not shown]\n"
}
