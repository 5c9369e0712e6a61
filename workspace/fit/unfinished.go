package fit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pillion/workspace/text"
)

var standIn = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(?:(?:your|the) )?(?:existing|original|previous|rest of(?: the| your)?) ` +
		`(?:code|logic|implementation|body|function|method)s?(?: (?:goes )?here)?\W*$`)
})

// isPlaceholder reports whether a line stands for code that the model did not write out.
func isPlaceholder(l line) bool {
	return strings.Trim(l.code(), " \t,") == "..." || text.IsPlaceholder(l.text) || l.isComment() && standIn().MatchString(l.text)
}

var sentence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^\\p{Lu}[\\p{L}',!]*(?: [\\p{L}\\d_'`,.-]+){2,}(?: [^=;{}]*)?[.:!]$")
})

// isProse reports whether a line is a sentence that the model has written among its code.
func isProse(l line) bool { return !l.inside && sentence().MatchString(strings.TrimRight(l.text, " ")) }

// unclosed counts the brackets that lines open and do not close.
func unclosed(lines []line) (count int) {
	for _, r := range codeOf(lines) {
		switch r {
		case '(', '[', '{':
			count++
		case ')', ']', '}':
			count--
		}
	}
	return count
}

// endsAtOpenBlock reports whether the last of the lines starts a loop or a branch, as in Python that was cut off.
func endsAtOpenBlock(lines []line) bool {
	lines = slices.DeleteFunc(slices.Clone(lines), line.blank)
	if len(lines) == 0 {
		return false
	}
	last := lines[len(lines)-1]
	return last.endsWith(":") && startsWith(last, "if", "elif", "else", "for", "while", "with", "try", "except", "finally")
}

// statementsOf returns the lines of a function below its head that do something.
func statementsOf(function []line) []line { return doing(function[headLength(function):]) }

// doing returns those of the lines that do something.
func doing(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		return isFiller(l) || slices.Contains([]string{"pass", "...", "{", "}", "},"}, l.key())
	})
}

// completed returns next, a new version of a function, with the old body if the model has left that out.
// It has if it wrote nothing but the head, or the head and a guard that is to go before the body.
func (f *fitter) completed(old part, next []line) []line {
	ours, theirs := statementsOf(old.body), statementsOf(next)
	head, added := next[:headLength(next)], next[headLength(next):]
	switch {
	case len(ours) == 0, unclosed(next) > 0, f.names(old.name) && f.asks(forRemoval+" stub noop nothing"):
		return next
	case len(theirs) == 0 && head[len(head)-1].opensBlock():
		added, _ = cut(added, isFiller)
		added = slices.DeleteFunc(slices.Clone(added), isPlaceholder)
	case f.isNewGuard(old.body, theirs) && slices.IndexFunc(added, isPlaceholder) > slices.Index(added, theirs[1]):
		added = added[:slices.IndexFunc(added, isPlaceholder)]
	case isGuard(theirs) && !isGuard(ours) && likest(ours, theirs[1]) < 0 && !slices.ContainsFunc(next, isPlaceholder):
		if added[len(added)-1].indent() == head[0].indent() { // the function's own closing brace
			added = added[:len(added)-1]
		}
	default:
		return next
	}
	docs, code := cut(old.body[headLength(old.body):], line.isComment)
	if len(added) > 0 && added[0].isComment() {
		docs = nil
	}
	return slices.Concat(head, docs, added, code)
}

// isGuard reports whether statements are one condition under which the function ends.
func isGuard(statements []line) bool {
	return len(statements) == 2 && startsWith(statements[0], "if") && startsWith(statements[1], "raise", "throw", "return", "panic") &&
		len(statements[1].indent()) > len(statements[0].indent())
}

// isNewGuard reports whether statements are a guard of which old has no version.
func (f *fitter) isNewGuard(old, statements []line) bool {
	return isGuard(statements) && f.isNewBranch(old, statements[0])
}

// isNewBranch reports whether l starts a branch of which old has no version. All conditions look alike,
// so a version may differ only in operators, in numbers, in words that it adds, and in words of the request.
func (f *fitter) isNewBranch(old []line, l line) bool {
	isLost := func(word string) bool {
		return !slices.Contains(words(l.text), word) && !f.names(word) && !unicode.IsDigit(rune(word[0]))
	}
	isVersion := func(o line) bool {
		return startsWith(o, "if", "elif", "case") && likest([]line{o}, l) == 0 && !slices.ContainsFunc(words(o.text[:o.codeEnd()]), isLost)
	}
	return startsWith(l, "if", "elif", "case") && !slices.ContainsFunc(old, isVersion)
}
