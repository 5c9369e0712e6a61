package text

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		comment  = `^(?://+|#+|/\*+|\{/\*|<!--|--|;+|%|\(\*)\s*`
		ellipsis = `(?:\.\.\.|…)`
		rest     = `\b(?:rest|remainder|remaining|other|existing|previous|original)\b`
		same     = `\b(?:unchanged|same|as before|as is|omitted|goes here|brevity)\b`
	)
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		comment + ellipsis + `\W*$`,
		`(?:` + comment + `\W?` + ellipsis + `|^\W?` + ellipsis + ` ).*(?:` + rest + `|` + same + `)`,
		comment + `.*(?:` + rest + `|` + same + `).*` + ellipsis + `\W*$`,
		comment + `.*` + rest + `.*` + same,
		comment + `\W?(?:the )?rest of (?:the )?\w+\W*$`,
	}, "|"))
})

// IsPlaceholder reports whether a line stands for others, as "// ... the rest as before" does.
func IsPlaceholder(line string) bool { return placeholder().MatchString(strings.TrimSpace(line)) }

// Placeholder finds a line of edited, such as "// ... the rest as before", that
// stands where more lines of old were dropped. A text that has not shrunk has none.
func Placeholder(old, edited string) (line string, found bool) {
	if strings.Count(edited, "\n") >= strings.Count(old, "\n") {
		return "", false
	}
	a, b := Split(old), Split(edited)
	for _, c := range Diff(a, b) {
		if c.AEnd-c.A <= c.BEnd-c.B {
			continue
		}
		for _, l := range b[c.B:c.BEnd] {
			line = strings.TrimSpace(l.Text)
			if IsPlaceholder(line) && !strings.Contains(old, line) {
				return line, true
			}
		}
	}
	return "", false
}

// Numbered reports whether edited has lines of old as a model was shown them,
// with their number and a tab in front.
func Numbered(old, edited string) bool {
	head, tail := shared(old, edited)
	from := strings.LastIndexByte(edited[:head], '\n') + 1
	lines := sync.OnceValue(func() []string { return strings.Split(old, "\n") })
	for line := range strings.Lines(edited[from:]) {
		number, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if n, _ := strconv.Atoi(number); n > 0 && !blank(rest) && n <= len(lines()) && lines()[n-1] == rest {
			return true
		}
		from += len(line)
		if from >= len(edited)-tail {
			break
		}
	}
	return false
}
