package fit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/workspace/text"
)

// withoutSlips drops the changes that the request gives no reason for.
func (f *fitter) withoutSlips(old []part, changes []change) (kept []change) {
	for _, c := range changes {
		if slices.ContainsFunc(names([]part{c.part}), f.names) && (c.old >= 0 || c.part.defines() || !f.usesAny(c.part, old)) {
			kept = append(kept, c)
		}
	}
	if len(kept) == 0 || f.Sweeps() {
		// The request does not say where the change belongs, so the model's choice stands.
		kept = slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return f.isExample(old, c, changes) })
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c change) bool {
		same := func(other change) bool { return &other.part.body[0] == &c.part.body[0] }
		if slices.ContainsFunc(kept, same) || f.belongs(old, c, kept) {
			return false
		}
		if c.old >= 0 {
			f.slips = append(f.slips, cmp.Or(c.part.name, "`"+text.Clip(strings.TrimSpace(old[c.old].body[0].text), 40)+"`"))
		}
		return true
	})
}

// withoutNamesakes drops the changes to a type's method if the request names another type that has one of that name.
func (f *fitter) withoutNamesakes(old []part, changes []change) []change {
	var meant []string
	for _, p := range old {
		if typeName, methods := f.namedMethods(p); f.names(typeName) {
			meant = append(meant, methods...)
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool {
		typeName, methods := f.namedMethods(c.part)
		if c.old < 0 || f.Sweeps() || f.names(typeName) || len(methods) != 1 || !slices.Contains(meant, methods[0]) {
			return false
		}
		f.slips = append(f.slips, typeName+"."+methods[0])
		return true
	})
}

// namedMethods returns the type that a part is or belongs to, and those of the part's methods that the request names.
func (f *fitter) namedMethods(p part) (typeName string, methods []string) {
	switch {
	case p.owner != "":
		typeName, methods = p.owner, []string{p.name}
	case p.kind == class:
		typeName, methods = p.name, names([]part{p})[1:]
	}
	methods = slices.DeleteFunc(methods, func(name string) bool { return !f.names(name) })
	return typeName, slices.Compact(methods)
}

// isExample reports whether a change seems only to show the code in use.
func (f *fitter) isExample(old []part, c change, changes []change) bool {
	switch p := c.part; {
	case isGroup(p):
		return false
	case p.kind == statement:
		return c.old < 0 || slices.ContainsFunc(changes, func(other change) bool { return other.part.defines() })
	case c.old >= 0:
		return false
	case p.kind == variable:
		return !f.hintsAt(p.name) || f.usesAny(p, old)
	}
	return isDemonstration(c.part) && !slices.ContainsFunc(old, isDemonstration)
}

var demonstration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:main$|test|example|demo)`) })

func isDemonstration(p part) bool { return demonstration().MatchString(p.name) }

// belongs reports whether a change that the request does not name goes with those that it does.
func (f *fitter) belongs(old []part, c change, wanted []change) bool {
	p := c.part
	switch {
	case isGroup(p):
		return true
	case p.kind == statement && c.old < 0:
		isScript := slices.ContainsFunc(old, func(p part) bool { return p.kind == statement })
		return f.asks(forStatements) && f.hintsAt(p.body[0].code()) || isScript && len(wanted) == 0 && !f.usesAny(p, old)
	case isExportList(p):
		return f.asks(forExporting)
	case p.name != "" && f.hintsAt(p.name) && c.old >= 0:
		return true
	}
	return slices.ContainsFunc(wanted, func(w change) bool {
		isUsed := p.name != "" && !isDemonstration(p) && uses(w.part.body, p.name)
		hasNewHead := w.old < 0 && p.kind != statement || w.old >= 0 && old[w.old].body[0].key() != w.part.body[0].key()
		followsIt := c.old >= 0 && hasNewHead && uses(p.body, w.part.name)
		return isUsed || followsIt
	})
}

// usesAny reports whether p uses a definition that the request names, as an example of it would.
func (f *fitter) usesAny(p part, old []part) (found bool) {
	walk(old, 0, func(d part, _ int) { found = found || d.defines() && f.names(d.name) && uses(p.body, d.name) })
	return found
}
