package fit

import (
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
	changes := f.withoutSlips(old, f.changes(old, reply, margin))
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
	return p.name != "" && f.removes(p.name) && !slices.Contains(names(reply), p.name) && slices.ContainsFunc(reply, part.defines)
}

// changes pairs the parts of a reply with those of the file, and returns the ones that differ.
func (f *fitter) changes(old, reply []part, margin string) (changes []change) {
	after, pastDefinition := -1, false
	for _, p := range reply {
		if p.kind == imports || p.kind == remark || isPlaceholder(p.body[0]) {
			continue
		}
		p.lead = slices.DeleteFunc(slices.Clone(p.lead), isPlaceholder)
		p = f.moved(p, margin)
		i := counterpart(old, reply, p)
		isExample := p.kind == variable && pastDefinition && p.name != strings.ToUpper(p.name) && !f.names(p.name)
		pastDefinition = pastDefinition || p.defines()
		if i >= 0 {
			after = i
			p = f.revisePart(old[i], p)
		}
		isRepeat := slices.ContainsFunc(changes, func(c change) bool {
			return c.old == i && (i >= 0 || p.name != "" && c.part.name == p.name && c.part.owner == p.owner)
		})
		if !isRepeat && (i < 0 && !isExample || i >= 0 && join(p.lines()) != join(old[i].lines())) {
			changes = append(changes, change{old: i, after: after, part: p})
		}
	}
	return changes
}

// moved returns a part of a reply at the file's margin, and with its indentation.
func (f *fitter) moved(p part, margin string) part {
	from := p.margin()
	p.body = reindented(p.body, from, margin, f.level)
	if len(p.lead) > 0 {
		p.lead = reindented(p.lead, p.lead[0].indent(), margin, "")
	}
	return p
}

// counterpart returns the index of the part of old that p is a version of, or -1.
func counterpart(old, reply []part, p part) int {
	best, bestScore := -1, -1.0
	for i, candidate := range old {
		if candidate.name != p.name || candidate.kind == imports || candidate.kind == remark {
			continue
		}
		if candidate.owner != p.owner && p.owner != "" {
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

// revisePart returns old with the changes that next makes to it.
func (f *fitter) revisePart(old, next part) part {
	revised := old
	if len(next.lead) > 0 || f.asks(forRemoval) && f.asks(forComments+" decorator") {
		revised.lead = f.revise(old.lead, next.lead, !f.asks(forComments) && !f.asks(forRemoval))
	}
	next.body = slices.Clone(next.body)
	if !f.asks(forExporting) || isExported(old.body[0]) && !f.asks(forRemoval+" unexport stop not") {
		next.body[0] = exportedLike(old.body[0], next.body[0])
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
	case len(old.body) == 1 && len(next.body) == 1 || old.kind == function:
		revised.body = f.revise(old.body, next.body, false)
	default:
		revised.body = f.revise(old.body, next.body, len(next.body) < len(old.body) && len(next.body) > 1)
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
	case above[len(above)-1].kind == p.kind:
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
