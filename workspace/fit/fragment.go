package fit

import (
	"slices"
	"strings"
)

// fitFragment fits a reply that is only some lines from within the one definition, or else variable, that the request names.
func (f *fitter) fitFragment(old []line, reply []part) ([]line, bool) {
	named := f.Named("."+f.extension, join(old))
	if len(named) == 0 {
		walk(outline(old), 0, func(p part, at int) {
			if p.kind == variable && len(p.body) > 1 && f.names(p.name) {
				named = append(named, Definition{Name: p.name, Last: at + len(p.lines()), head: at + len(p.lead) + 1})
			}
		})
	}
	known := names(outline(old))
	standsAlone := func(p part) bool { return p.defines() || p.kind == imports || slices.Contains(known, p.name) }
	if len(named) != 1 || len(reply) == 0 || slices.ContainsFunc(reply, standsAlone) || uses(flatten(reply), named[0].Name) {
		return nil, false
	}
	d, piece := named[0], flatten(reply)
	whole := outline(old[d.head-1 : d.Last])[0]
	if whole.kind == function && len(reply) == 1 && f.isNewGuard(whole.body, doing(piece)) {
		return slices.Concat(old[:d.head-1], f.withGuard(whole, reply[0]), old[d.Last:]), true
	}
	if entries, _ := entriesOf(whole); len(entries) > 0 && whole.kind == variable {
		next := whole
		next.body = slices.Concat(whole.body[:1], reindented(piece, reply[0].margin(), entries[0].margin(), f.level), old[d.Last-1:d.Last])
		looksLikeEntries := hasKey(reply[0]) || reply[0].separator() == ","
		if looksLikeEntries && f.leavesOut(whole, next) {
			return slices.Concat(old[:d.head-1], f.reviseEntries(whole, next), old[d.Last:]), true
		}
	}
	body, ok := f.revisePiece(old[d.head:d.Last], piece)
	return slices.Concat(old[:d.head], body, old[d.Last:]), ok
}

// withGuard returns a function's body with a guard at its start, or below the first statement that assigns what the guard tests.
func (f *fitter) withGuard(function, guard part) []line {
	at := headLength(function.body) + len(docstringOf(function.body))
	end := at
	for _, p := range outline(function.body[at:]) {
		end += len(p.gap) + len(p.lines())
		assigned, _, isAssignment := strings.Cut(p.body[0].code(), "=")
		isTested := func(name string) bool { return uses(guard.body[:1], name) }
		if isAssignment && !p.body[0].opensBlock() && slices.ContainsFunc(words(assigned), isTested) {
			at = end
			break
		}
	}
	guard = guard.moved(function.margin()+f.level, f.level)
	return slices.Concat(function.body[:at], guard.lines(), function.body[at:])
}

// isStray reports whether a part cannot stand at the top of a file, and so is from within some other part.
func (f *fitter) isStray(p part) bool {
	isEntry := hasKey(p) && p.separator() == ","
	returns := startsWith(p.body[0], "return") || isGuard(doing(p.body)) && startsWith(doing(p.body)[1], "return")
	isGoStatement := f.extension == "go" && p.kind == statement && !startsWith(p.body[0], "const", "var", "type")
	return isEntry || returns || isGoStatement
}
