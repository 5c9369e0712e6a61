package fit

import (
	"slices"
	"strings"
)

// intoClasses wraps the methods that a reply wrote on their own in the class that they belong to.
func (f *fitter) intoClasses(old, reply []part) (wrapped []part) {
	at := map[int]int{} // where in wrapped each class of old is
	for _, p := range reply {
		i := f.homeOf(old, p)
		if i < 0 {
			wrapped = append(wrapped, p)
			continue
		}
		if _, ok := at[i]; !ok {
			at[i] = len(wrapped)
			head, _, _ := old[i].open()
			wrapped = append(wrapped, part{kind: class, name: old[i].name, body: slices.Clone(head)})
		}
		p = p.moved(old[i].margin()+"\t", f.level)
		before, _, hasKeyword := strings.Cut(p.body[0].code(), "function ")
		if hasKeyword && f.isJavaScript() && !strings.Contains(before, "=") {
			p.body[0] = exportedLike(line{}, p.body[0].spliced(len(before), len(before+"function "), ""))
		}
		wrapped[at[i]].body = append(wrapped[at[i]].body, p.lines()...)
	}
	return wrapped
}

// homeOf returns the index of the class that a part of a reply is a method of, or -1.
func (f *fitter) homeOf(old []part, p part) int {
	if p.kind != function || p.fitted || strings.Contains(p.name, ".") {
		return -1
	}
	looksLikeMethod := f.looksLikeMethod(p)
	if !looksLikeMethod && slices.ContainsFunc(old, func(o part) bool { return o.name == p.name }) {
		return -1
	}
	best, bestScore := -1, 0.0
	for i, candidate := range old {
		if candidate.kind != class {
			continue
		}
		score := 0.0
		_, members, _ := candidate.open()
		if j := f.counterpart(members, nil, p); j >= 0 {
			score = 2 + similarity(join(members[j].body), join(p.body))
		} else if p.role() != "" && slices.Contains(names(members), p.name) { // a setter for its getter
			score = 2
		} else if isNew := !slices.Contains(names(old), p.name); isNew && (looksLikeMethod || f.asks(forMethods)) {
			score = 1
		}
		if score > 0 && f.names(candidate.name) {
			score++
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func (f *fitter) looksLikeMethod(p part) bool {
	// In Python, a method without self has a decorator, so a margin alone shows nothing.
	isIndented := p.margin() != "" && (f.extension != "py" || len(p.lead) > 0)
	return uses(p.body[:headLength(p.body)], "self") || uses(p.body, "this") || isIndented
}

// isGroup reports whether a part is one of Go's groups of constants, variables or types.
func isGroup(p part) bool {
	return slices.Contains([]string{"const(", "var(", "type("}, p.body[0].key())
}

// intoGroups puts the variables that a reply wrote on their own into a copy of the group that has them.
func (f *fitter) intoGroups(old, reply []part) []part {
	reply = slices.Clone(reply)
	for _, group := range old {
		if !isGroup(group) {
			continue
		}
		body := slices.Clone(group.body)
		reply = slices.DeleteFunc(reply, func(p part) bool {
			at := slices.IndexFunc(body, func(l line) bool { return slices.Index(words(l.code()), p.name) == 0 })
			if p.kind != variable || len(p.body) > 1 || at < 0 || !strings.Contains(body[at].code(), "=") || body[at].opensBlock() {
				return false
			}
			body[at] = p.body[0].spliced(0, strings.Index(p.body[0].text, p.name), body[at].indent())
			return true
		})
		if !slices.Equal(body, group.body) {
			reply = append(reply, part{body: body})
		}
	}
	return reply
}
