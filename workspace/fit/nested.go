package fit

import "slices"

// nest is a place deep in a part of the file: in an inner class, a function, an object or a module.
type nest struct {
	outer  int  // the part of the file
	at     int  // the index in its body at which inner's comments and decorators start
	inner  part // what stands there
	parent part // the part directly around inner
}

// intoNests puts what a reply wrote on its own, and the file has deep in a part, into a copy of that part.
// Methods of the file's own classes are left to intoClasses, and Go's constants to intoGroups.
func (f *fitter) intoNests(old, reply []part) []part {
	reply = slices.Clone(reply)
	taken := map[int]bool{}
	for i, p := range reply {
		n, ok := f.nestOf(old, reply, p)
		if !ok || taken[n.outer] {
			continue
		}
		taken[n.outer] = true
		outer := old[n.outer]
		revised := withCommaLike(n.inner.body, f.revisePart(n.inner, p.moved(n.inner.margin(), f.level)).lines())
		outer.body = slices.Concat(outer.body[:n.at], revised, outer.body[n.at+len(n.inner.lines()):])
		outer.fitted = true
		reply[i] = outer
		if f.names(p.name) {
			f.Subjects = append(slices.Clip(f.Subjects), outer.name)
		}
	}
	return reply
}

// nestOf finds the nested part that p is a version of.
func (f *fitter) nestOf(old, reply []part, p part) (best nest, ok bool) {
	hasName := func(name string) func(part) bool { return func(other part) bool { return other.name == name } }
	isSetting := p.kind == variable && len(reply) == 1 && !f.asks("add move extract")
	if !p.defines() && !isSetting || p.owner != "" || f.adds(p.name) || slices.ContainsFunc(old, hasName(p.name)) {
		return best, false
	}
	bestScore := 0.0
	for i, outer := range old {
		isInReply := outer.name != "" && slices.ContainsFunc(reply, hasName(outer.name))
		if isInReply || isGroup(outer) {
			continue
		}
		for _, n := range nestsIn(outer, i, 0) {
			score := similarity(join(n.inner.lines()), join(p.lines()))
			if f.names(n.parent.name) {
				score++
			}
			if n.inner.name == p.name && n.inner.kind == p.kind && score > bestScore {
				best, bestScore = n, score
			}
		}
	}
	if bestScore == 0 {
		return best, false
	}
	isMethod := p.kind == function && best.parent.kind == class && best.parent.margin() == old[best.outer].margin()
	return best, !isMethod
}

// nestsIn lists the parts within parent, at any depth. Parent's body starts at that index of the outer part's.
func nestsIn(parent part, outer, at int) (found []nest) {
	head, members, _ := parent.open()
	at += len(head)
	for _, member := range members {
		at += len(member.gap)
		found = append(found, nest{outer: outer, at: at, inner: member, parent: parent})
		found = append(found, nestsIn(member, outer, at+len(member.lead))...)
		at += len(member.lines())
	}
	return found
}

// withCommaLike ends lines with a comma if example, which they replace, ends with one.
func withCommaLike(example, lines []line) []line {
	last := len(lines) - 1
	if end := lines[last].codeEnd(); example[len(example)-1].endsWith(",") && !lines[last].endsWith(",") {
		lines[last] = lines[last].spliced(end, end, ",")
	}
	return lines
}
