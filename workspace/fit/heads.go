package fit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// head recognises a kind of part by how it starts. The pattern's last group is the name, and a group before that is the owner.
type head struct {
	kind    kind
	pattern *regexp.Regexp
	// bySignature matches the pattern against the part's signature, and not its first line.
	bySignature bool
}

const modifiers = `^\s*(?:(?:export|default|async|pub(?:\([a-z]+\))?|public|private|protected|internal|` +
	`static|final|abstract|local|unsafe) +)*`

// heads are tried in order.
var heads = sync.OnceValue(func() []head {
	byLine := func(k kind, pattern string) head { return head{k, regexp.MustCompile(pattern), false} }
	bySignature := func(k kind, pattern string) head { return head{k, regexp.MustCompile(pattern), true} }
	return []head{
		byLine(imports, `^\s*(?:(?:import|package|use|using|require) [^=]*$|from +\S+ +import\b|#include)()`),
		byLine(imports, `^\s*(?:const|let|var) .*= *require\(()`),
		byLine(variable, `^\s*(export) *\{`),
		byLine(class, modifiers+`(?:class|trait|module|namespace|object|impl(?:<.*?>)?(?: +\S+ +for)?) +(\w+)`),
		byLine(record, modifiers+`(?:struct|type|interface|enum) +(\w+)[^(]*$`),
		byLine(function, modifiers+`(?:func *\(\w* *\*?(\w+)[^)]*\) *|(?:func|def|fn|fun|function\*?|sub) +)([\w.]+)`),
		// A function as a value.
		bySignature(function, modifiers+`(?:(?:const|let|var) +|#)?([\w.]+)(?::[^=]*)? *= *(?:async +)?`+
			`(?:function\b|(?:<[^(]*>)?\(\)[^=]*=>|\w+ *=>)`),
		byLine(variable, modifiers+`(?:(?:const|let|var|val) +|#)?([\w.]+)(?: *:[^=]+| +[\w.*\[\]]+)? *=(?:[^=]|$)`),
		// A function without a keyword, as in C and in the classes of Java and JavaScript.
		bySignature(function, modifiers+`(?:[\w:<>\[\],]+[ *&]+)*[#*]?(\w+)(?:<[^(]*>)? *\(\)[^;()=]*\{(?:.*\},?)?\s*$`),
		byLine(variable, modifiers+`(?:var|let) +(\w+)[^=]*$`),
		// A field that has a type and no value, or a key of an object.
		byLine(variable, modifiers+`(?:readonly +)?([a-z_]\w*)\??: +\S`),
	}
})

var controlWords = strings.Fields("if else for while switch default try catch except finally func function match return with")

// identify sets the part's kind, name and owner.
func (p *part) identify() {
	firstLine, signature := p.body[0].code(), signatureOf(p.body)
	for _, h := range heads() {
		subject := firstLine
		if h.bySignature {
			subject = signature
		}
		groups := h.pattern.FindStringSubmatch(subject)
		if groups == nil || slices.Contains(controlWords, groups[len(groups)-1]) {
			continue
		}
		p.kind, p.name = h.kind, groups[len(groups)-1]
		if len(groups) > 2 {
			p.owner = groups[1]
		}
		return
	}
}

// headLength counts the lines of a part's head: those of its parameters, and a return type or a brace on a line of its own.
func headLength(body []line) int {
	length, depth := 0, 0
	if startsWithReturnType(body) {
		length++
	}
	for _, l := range body[length:] {
		length++
		code := l.code()
		depth += strings.Count(code, "(") - strings.Count(code, ")")
		if depth <= 0 {
			break
		}
	}
	if length < len(body) && body[length].key() == "{" {
		length++
	}
	return length
}

var returnTypeAndName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\w[\w *]*\n\w+ *\([^;]*\)\s*\{\s*$`)
})

// startsWithReturnType reports whether lines start as a C function does whose return type is above its name.
func startsWithReturnType(lines []line) bool {
	if len(lines) < 3 || lines[0].indent() != "" || strings.Contains(lines[0].text, "(") {
		return false
	}
	return returnTypeAndName().MatchString(codeOf(lines[:2])) || returnTypeAndName().MatchString(codeOf(lines[:3]))
}

// signatureOf returns a part's head on one line, with nothing between its parentheses.
func signatureOf(body []line) string {
	var signature strings.Builder
	depth := 0
	for _, r := range strings.ReplaceAll(codeOf(body[:headLength(body)]), "\n", " ") {
		if r == ')' {
			depth--
		}
		if depth <= 0 {
			signature.WriteRune(r)
		}
		if r == '(' {
			depth++
		}
	}
	return signature.String()
}

var roles = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(?:@\w+\.(setter|deleter)|(?:static )?(set) \w+ *\(|impl(?:<.*?>)? +(?:\w+::)*(\S+) +for )`)
})

// role tells apart the parts that share a name: a setter from its getter, and the traits that a Rust type implements.
func (p part) role() string {
	if groups := roles().FindStringSubmatch(codeOf(p.lead) + p.body[0].code()); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}
