package deps

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Origin is where an error or a piece of code comes from. None of it goes into a query.
type Origin struct {
	Path   string // of the file
	Source string // the file's text
	// First and Last are the lines concerned, from 1. Zero means none.
	First, Last int
}

func (o Origin) lines() string {
	lines := slices.Collect(strings.Lines(o.Source))
	if o.First < 1 || o.First > len(lines) {
		return ""
	}
	return strings.Join(lines[o.First-1:min(max(o.First, o.Last), len(lines))], "")
}

// ecosystem is that of the file's language, or "".
func (o Origin) ecosystem() Ecosystem {
	switch filepath.Ext(o.Path) {
	case ".go":
		return Go
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return NPM
	case ".py", ".pyi":
		return Python
	case ".rs":
		return Cargo
	}
	return ""
}

type libraryPatterns struct {
	installed, mention, identifier *regexp.Regexp
	imports                        map[Ecosystem]*regexp.Regexp
}

var libraryWording = sync.OnceValue(func() libraryPatterns {
	return libraryPatterns{
		// A file of an installed package, as a stack trace names it.
		installed: regexp.MustCompile(`(?:.*node_modules/((?:@[\w.-]+/)?\w[\w.-]*))|(?:site|dist)-packages/(\w+)|pkg/mod/([^@\s]+)@|` +
			`registry/src/[^/\s]+/([\w-]+?)-\d+\.\d+\.\d+`),
		// A name in quotes, an import path, or a qualifier.
		mention: regexp.MustCompile("[\"'`]([@\\w][\\w@./-]*)[\"'`]|([\\w-]+\\.\\w+/[\\w./-]+|@[\\w.-]+/[\\w.-]+)|" +
			"(?:^|[^\\w./-])(\\w+)(?:::|\\.[A-Za-z_])"),
		identifier: regexp.MustCompile(`[A-Za-z_$][\w$]*`),
		// Each has the group "from" for what is imported, and "names" for what the code calls it.
		imports: map[Ecosystem]*regexp.Regexp{
			Go:     regexp.MustCompile(`(?m)^(?:import)?\s*(?P<names>\w*)\s*"(?P<from>[\w-]+\.[^"\s]+)"\s*(?://.*)?$`),
			NPM:    regexp.MustCompile(`(?:import|const|let|var)\s(?P<names>[\w\s{},*$:]+?)(?:from|=\s*require\()\s*["'](?P<from>[^"']+)`),
			Python: regexp.MustCompile(`(?m)^\s*(?:from|import)\s+(?P<from>[\w.]+)(?P<names>[^(\n]*(?:\([^)]*)?)`),
			Cargo:  regexp.MustCompile(`\buse\s+(?P<from>\w+)(?P<names>[^;]*)`),
		},
	}
})

// Library returns the public package that an error or a piece of code belongs
// to. The surest sign counts: a package's file in a stack
// trace, then its name in the text, then a name that the file imports from it.
func (p *Project) Library(text string, origin Origin) (Package, bool) {
	text = strings.ReplaceAll(text[:min(len(text), maxText)], `\`, "/")
	patterns := libraryWording()
	candidates := captures(patterns.installed, text)
	if isPythonTraceback(text) {
		slices.Reverse(candidates) // it has the innermost call last
	}
	imported := importsOf(origin)
	for _, part := range []string{text, origin.lines()} {
		candidates = append(candidates, captures(patterns.mention, part)...)
		for _, name := range patterns.identifier.FindAllString(part, -1) {
			candidates = append(candidates, imported[name]...)
		}
	}
	tried := map[string]bool{}
	for _, name := range candidates {
		if tried[name] {
			continue
		}
		tried[name] = true
		if pkg, ok := p.provider(name, origin.ecosystem()); ok && pkg.Public {
			return p.versionConcerned(pkg, text, origin.Path), true
		}
	}
	return Package{}, false
}

// captures returns the group that matched, for each match.
func captures(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}

// importsOf maps each name that a file imports to what it is imported from.
func importsOf(origin Origin) map[string][]string {
	patterns := libraryWording()
	pattern := patterns.imports[origin.ecosystem()]
	if pattern == nil {
		return nil
	}
	imported := map[string][]string{}
	for _, match := range pattern.FindAllStringSubmatch(origin.Source[:min(len(origin.Source), maxText)], -1) {
		from, names := match[pattern.SubexpIndex("from")], match[pattern.SubexpIndex("names")]
		if origin.ecosystem() == Go && names == "" {
			names = goPackageName(from)
		}
		for _, name := range patterns.identifier.FindAllString(names, -1) {
			if !slices.Contains([]string{"as", "import", "type", "self", "default"}, name) {
				imported[name] = append(imported[name], from)
			}
		}
	}
	return imported
}

// goPackageName guesses the name of the package at an import path, as "yaml" for "gopkg.in/yaml.v3".
func goPackageName(importPath string) string {
	name := path.Base(importPath)
	if len(name) > 1 && name[0] == 'v' && strings.Trim(name[1:], "0123456789") == "" {
		name = path.Base(path.Dir(importPath))
	}
	name, _, _ = strings.Cut(name, ".")
	return strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go")
}

// provider returns the package that code refers to by a name or an import path.
// An empty ecosystem stands for any.
func (p *Project) provider(name string, ecosystem Ecosystem) (Package, bool) {
	var best Package
	for _, pkg := range p.Packages {
		// Of two Go modules whose paths fit, the longer one holds the package.
		better := best.Name == "" || pkg.Ecosystem == Go && strings.HasPrefix(pkg.Name, best.Name+"/")
		if better && (ecosystem == "" || pkg.Ecosystem == ecosystem) && p.provides(pkg, name) {
			best = pkg
		}
	}
	return best, best.Name != ""
}

func (p *Project) provides(pkg Package, name string) bool {
	switch pkg.Ecosystem {
	case Go:
		unescaped := strings.ReplaceAll(name, "!", "") + "/" // the module cache writes "B" as "!b"
		fits := len(unescaped) > len(pkg.Name) && strings.EqualFold(unescaped[:len(pkg.Name)+1], pkg.Name+"/")
		return fits || name == goPackageName(pkg.Name)
	case NPM:
		return strings.HasPrefix(name+"/", pkg.Name+"/")
	}
	module, _, _ := strings.Cut(name, ".")
	return slices.Contains(p.moduleNames(pkg), moduleName(module))
}

// moduleNames lists what code calls a Python package or a crate. PyYAML is
// imported as yaml, which only its installed files tell.
func (p *Project) moduleNames(pkg Package) []string {
	if names, known := p.modules[pkg]; known {
		return names
	}
	names := []string{moduleName(pkg.Name)}
	if pkg.Ecosystem == Python {
		if installed, ok := p.distribution(pkg); ok {
			for _, name := range installed.modules() {
				names = append(names, strings.ToLower(strings.TrimSuffix(name, ".py")))
			}
		}
	}
	p.modules[pkg] = names
	return names
}
