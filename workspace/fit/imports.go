package fit

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// standard lists the standard modules that small models use most, and most often forget to import.
var standard = map[string]string{
	"go": "bufio bytes cmp context encoding/json errors fmt io maps math os path/filepath regexp slices sort " +
		"strconv strings sync time unicode unicode/utf8",
	"py": "collections functools itertools json math os random re string sys time",
}

// withImports gives merged, the new version of old, the imports that its new code needs.
func (f *fitter) withImports(old, merged, reply []part) []part {
	if f.extension == "go" {
		return f.withGoImports(old, merged, reply)
	}
	offered := slices.DeleteFunc(slices.Clone(reply), func(p part) bool { return p.kind != imports })
	for module := range strings.FieldsSeq(standard[f.extension]) {
		if onlyQualifies(rest(merged), module) && !uses(rest(old), module) {
			offered = append(offered, part{kind: imports, body: f.split("import " + module)})
		}
	}
	before, after := rest(old), rest(merged)
	isNeeded := func(name string) bool {
		if uses(flatten(ofKind(merged, imports)), name) || slices.Contains(names(merged), name) {
			return false
		}
		// A module that was used without its import may be just what the request is about.
		return uses(after, name) && (!uses(before, name) || onlyQualifies(before, name)) || f.asks("import") && f.names(name)
	}
	for _, p := range offered {
		// What a header declares cannot be told, so it comes with any new code.
		isNewHeader := strings.HasPrefix(p.body[0].text, "#include") && !strings.Contains(join(flatten(merged)), p.body[0].text)
		if slices.ContainsFunc(boundBy(p), isNeeded) || isNewHeader && join(before) != join(after) {
			merged = withImport(merged, p.moved("", f.level))
		}
	}
	return merged
}

func ofKind(parts []part, k kind) []part {
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.kind != k })
}

// rest returns the lines that are no imports.
func rest(parts []part) []line {
	return flatten(slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.kind == imports }))
}

// boundBy returns the names that an import may bring in.
func boundBy(p part) []string {
	bound := words(codeOf(p.body))
	if at := slices.Index(bound, "import"); at > 0 { // from module import names
		bound = bound[at:]
	}
	keywords := strings.Fields("import from as const let var require use using type package")
	return slices.DeleteFunc(bound, func(word string) bool { return slices.Contains(keywords, word) })
}

// onlyQualifies reports whether the code has name, and always as in name.Member. It is then no variable.
func onlyQualifies(lines []line, name string) bool {
	code := codeOf(lines)
	if !strings.Contains(code, name+".") {
		return false
	}
	found := regexp.MustCompile(`(?:^|[^\w.])`+regexp.QuoteMeta(name)+`\b\.?`).FindAllString(code, -1)
	return len(found) > 0 && !slices.ContainsFunc(found, func(use string) bool { return !strings.HasSuffix(use, ".") })
}

// withImport puts an import in place of one that it extends, or after the last, or else above the code.
func withImport(parts []part, p part) []part {
	parts = slices.Clone(parts)
	p.gap, p.lead = nil, nil
	at := 0
	for i, other := range parts {
		if other.kind != imports {
			continue
		}
		at = i + 1
		lacks := func(word string) bool { return !slices.Contains(words(join(p.body)), word) }
		listsNames := strings.Contains(codeOf(p.body), ",")
		if listsNames && !slices.ContainsFunc(words(join(other.body)), lacks) {
			parts[i].body = p.body
			return parts
		}
	}
	if at == 0 {
		for at < len(parts) && parts[at].kind == remark {
			at++
		}
		if at < len(parts) {
			p.gap, parts[at].gap = parts[at].gap[:min(len(parts[at].gap), 1)], usualGap(parts[at:at+1])
		}
	}
	return slices.Insert(parts, at, p)
}

var goImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:import\s+)?(?:(\w+)\s+)?"([^"]+)"`)
})

// goImportOn returns the name that a line imports, and its specification, or nothing.
func goImportOn(l line) (name, spec string) {
	groups := goImport().FindStringSubmatch(l.text)
	switch {
	case groups == nil:
		return "", ""
	case groups[1] != "":
		return groups[1], groups[1] + ` "` + groups[2] + `"`
	}
	return path.Base(groups[2]), `"` + groups[2] + `"`
}

// withGoImports also removes the imports that the edit has left unused, which Go does not allow.
func (f *fitter) withGoImports(old, merged, reply []part) []part {
	before, after := rest(old), rest(merged)
	isOrphan := func(l line) bool {
		name, _ := goImportOn(l)
		return name != "" && onlyQualifies(before, name) && !uses(after, name)
	}
	var kept []part
	for _, p := range merged {
		if p.kind == imports && slices.ContainsFunc(p.body, isOrphan) {
			p.body = slices.DeleteFunc(slices.Clone(p.body), isOrphan)
			if !strings.Contains(join(p.body), `"`) {
				continue
			}
		}
		kept = append(kept, p)
	}

	offered := flatten(ofKind(reply, imports))
	for module := range strings.FieldsSeq(standard["go"]) {
		offered = append(offered, f.split(`"`+module+`"`)...)
	}
	for _, l := range offered {
		name, spec := goImportOn(l)
		isImported := slices.Contains(words(join(flatten(ofKind(kept, imports)))), name)
		// A name that the file used before may be a variable of the package.
		isMeant := !uses(before, name) || slices.Contains(flatten(reply), l)
		if name != "" && !isImported && isMeant && onlyQualifies(after, name) {
			kept = f.withGoImport(kept, spec)
		}
	}
	return kept
}

// withGoImport adds an import to the first declaration of them, in order, or makes one.
func (f *fitter) withGoImport(parts []part, spec string) []part {
	at := slices.IndexFunc(parts, func(p part) bool { return p.kind == imports && strings.HasPrefix(p.body[0].text, "import") })
	if at < 0 {
		at = slices.IndexFunc(parts, func(p part) bool { return p.kind == imports })
		return slices.Insert(parts, at+1, part{kind: imports, gap: []line{{}}, body: f.split("import " + spec)})
	}
	body := parts[at].body
	if _, only := goImportOn(body[0]); only != "" {
		body = f.split("import (\n\t" + strings.TrimSpace(strings.TrimPrefix(body[0].text, "import")) + "\n)")
	}
	if len(body) == 1 {
		return slices.Insert(parts, at+1, part{kind: imports, body: f.split("import " + spec)})
	}
	earlier, _ := cut(body[1:len(body)-1], func(l line) bool { return !l.blank() && strings.TrimSpace(l.text) < spec })
	parts[at].body = slices.Insert(slices.Clone(body), 1+len(earlier), f.split("\t"+spec)...)
	return parts
}
