package fit

import (
	"cmp"
	"slices"
	"strings"
)

// change is what one part of a reply does to the file.
type change struct {
	old   int  // the part that it replaces, or -1 if it is new
	after int  // for a new part: the last part above it that the reply also has, or -1
	part  part // as it would stand in the file
}

// merge returns old with the changes that reply makes to it. Margin is the indentation of old's parts.
func (f *fitter) merge(old, reply []part, margin string) []part {
	changes := f.withoutSlips(old, f.withoutNamesakes(old, f.changes(old, reply, margin)))
	merged := slices.Clone(old)
	for _, c := range changes {
		if c.old >= 0 {
			merged[c.old] = c.part
			f.revises = true
		}
	}
	added := make([][]part, len(old)+1)
	for _, c := range changes {
		if c.old < 0 {
			at := placeOf(old, c)
			added[at] = append(added[at], c.part)
		}
	}
	var result []part
	for i, group := range added {
		for _, p := range group {
			p.gap = gapBefore(p, result, old)
			result = append(result, p)
		}
		if i == len(old) || f.isRemoved(old[i], reply) {
			continue
		}
		p := merged[i]
		if len(group) > 0 && len(p.gap) == 0 && (p.defines() || group[len(group)-1].defines()) {
			p.gap = usualGap(old)
		}
		if len(result) == 0 {
			p.gap = old[0].gap
		}
		result = append(result, p)
	}
	return result
}

func (f *fitter) isRemoved(p part, reply []part) bool {
	isItsLike := func(other part) bool { return other.defines() || other.kind == p.kind }
	return p.name != "" && f.removes(p.name) && !slices.Contains(names(reply), p.name) && slices.ContainsFunc(reply, isItsLike)
}

// changes pairs the parts of a reply with those of the file, and returns the ones that differ.
func (f *fitter) changes(old, reply []part, margin string) (changes []change) {
	after, pastDefinition := -1, false
	for _, p := range reply {
		if p.kind == imports || p.kind == remark || isPlaceholder(p.body[0]) {
			continue
		}
		i, level := f.counterpart(old, reply, p), f.level
		if i >= 0 {
			level = cmp.Or(step(old[i].body), level)
		}
		if !p.fitted {
			p.lead = slices.DeleteFunc(slices.Clone(p.lead), isPlaceholder)
			p = p.moved(margin, level)
		}
		isExample := p.kind == variable && pastDefinition && p.name != strings.ToUpper(p.name) && !f.names(p.name)
		pastDefinition = pastDefinition || p.defines()
		if i >= 0 {
			after = i
			p = f.revisePart(old[i], p)
		}
		c := change{old: i, after: after, part: p}
		differs := i < 0 && !isExample || i >= 0 && join(p.lines()) != join(old[i].lines())
		if differs && !slices.ContainsFunc(changes, c.repeats) {
			changes = append(changes, c)
		}
	}
	return changes
}

// repeats reports whether two changes are to the same part, or add the same.
func (c change) repeats(other change) bool {
	if c.old >= 0 || other.old >= 0 {
		return c.old == other.old
	}
	p, q := c.part, other.part
	return p.name != "" && p.name == q.name && p.owner == q.owner && p.role() == q.role()
}

// moved returns the part at another margin, with each level of its indentation written as level.
func (p part) moved(margin, level string) part {
	from := p.margin()
	p.body = reindented(p.body, from, margin, level)
	if len(p.lead) > 0 {
		p.lead = reindented(p.lead, p.lead[0].indent(), margin, "")
	}
	return p
}

// counterpart returns the index of the part of old that p is a version of, or -1.
func (f *fitter) counterpart(old, reply []part, p part) int {
	best, bestScore := -1, -1.0
	for i, candidate := range old {
		if !f.mayBeVersionOf(candidate, p) {
			continue
		}
		score := similarity(candidate.body[0].text, p.body[0].text) + similarity(join(candidate.lines()), join(p.lines()))
		isEchoed := func(other part) bool { return other.body[0].key() == candidate.body[0].key() }
		if p.name == "" && !isEchoed(p) && (score < 2*alike || slices.ContainsFunc(reply, isEchoed)) {
			continue
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// mayBeVersionOf reports whether next can be a new version of old, and is not something else of the same name.
func (f *fitter) mayBeVersionOf(old, next part) bool {
	switch {
	case old.name != next.name, old.kind == imports, old.kind == remark:
		return false
	case old.owner != next.owner && (next.owner != "" || f.adds(next.name)): // a model may forget the receiver
		return false
	case old.role() != next.role() && (next.role() != "" || old.kind == class): // or the decorator
		return false
	case old.kind == record && next.kind == class && uses(next.body[:1], "impl"):
		return false
	case old.kind == function && f.asks("overload"):
		return old.body[0].key() == next.body[0].key()
	case isGroup(old):
		return isGroup(next) && sharesEntry(old, next)
	case old.name == "" && len(old.body) > 1:
		// Routes, tests and listeners are known by their first string.
		title := old.body[0].firstString()
		return title == next.body[0].firstString() || strings.Contains(f.Text, title) && !f.asks("add")
	}
	return true
}

// revisePart returns old with the changes that next makes to it.
func (f *fitter) revisePart(old, next part) part {
	if next.fitted {
		next.gap, next.fitted = old.gap, false
		return next
	}
	revised := old
	if len(next.lead) > 0 || f.asks(forRemoval) && f.asks(forComments+" decorator") {
		revised.lead = f.revise(old.lead, next.lead, !f.asks(forComments) && !f.asks(forRemoval))
	}
	next.body = slices.Clone(next.body)
	if !f.asks(forExporting) || isExported(old.body[0]) && !f.asks(forRemoval+" unexport stop not") {
		next.body[0] = exportedLike(old.body[0], next.body[0])
	}
	if !f.asks(forVisibility) {
		next.body[0] = visibleLike(old.body[0], next.body[0])
	}
	switch {
	case old.kind == class && next.kind == class && len(old.body) > 1:
		head, members, end := old.open()
		nextHead, nextMembers, _ := next.open()
		margin := old.margin() + f.level
		if len(members) > 0 {
			margin = members[0].margin()
		}
		revised.body = slices.Concat(f.revise(head, nextHead, true), flatten(f.merge(members, nextMembers, margin)), end)
	case isExportList(old):
		revised.body = withItems(old.body, listItems(next.body))
	case old.kind == function:
		revised.body = f.revise(old.body, f.withDocstring(old.body, f.completed(old, next.body)), false)
	case len(old.body) == 1 && len(next.body) == 1:
		revised.body = f.revise(old.body, []line{f.withItemsKept(old.body[0], next.body[0])}, false)
	default:
		revised.body = f.reviseEntries(old, next)
	}
	return revised
}

// placeOf returns the index of the part before which a new one goes.
func placeOf(old []part, c change) int {
	last := func(wanted func(part) bool) int {
		for i, p := range slices.Backward(old) {
			if wanted(p) {
				return i + 1
			}
		}
		return 0
	}
	switch {
	case c.after >= 0 && !isExportList(old[c.after]) && (old[c.after].kind != statement || !c.part.defines()):
		return c.after + 1
	case c.part.kind == variable && !strings.Contains(c.part.name, "."):
		firstUser := slices.IndexFunc(old, func(p part) bool { return p.kind != imports && p.kind != remark && p.kind != variable })
		if firstUser >= 0 {
			return firstUser
		}
	case c.part.defines():
		return max(last(part.defines), last(func(p part) bool { return p.kind == imports }))
	}
	return len(old)
}

// gapBefore returns the blank lines that a new part should have, below the parts above.
func gapBefore(p part, above, old []part) []line {
	switch {
	case len(above) == 0:
		return nil
	case p.defines():
		return usualGap(old)
	case above[len(above)-1].kind == p.kind && len(p.body) == 1:
		return nil
	}
	return []line{{}}
}

// usualGap returns the blank lines that set the file's last definition apart, or one.
func usualGap(parts []part) []line {
	for _, p := range slices.Backward(parts) {
		if p.defines() && len(p.gap) > 0 {
			return p.gap
		}
	}
	return []line{{}}
}
