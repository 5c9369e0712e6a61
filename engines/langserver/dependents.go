package langserver

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tailscale/hujson"
)

// An importRule guesses from the text which files depend on which. It goes by
// names alone, so it may name a file too many but none too few.
type importRule struct {
	// names returns the names of the modules that a text may import.
	names func(text string) []string
	// index is the name of a module that stands for its folder.
	index string
	// namesDots says that names reports an import of "." or ".." as the name "". Without
	// that, every file in a folder is taken to import the folder's index.
	namesDots bool
	// global, if set, tells files that others see without importing them.
	global func(file, text string) bool
	// aliases, if set, returns the names of the modules to which a config file may give another name.
	aliases func(file, text string) []string
	// viaOthers, if set, tells files that are checked through those that import them.
	viaOthers func(file string) bool
}

var (
	scriptImports = importRule{names: quotedNames, index: "index", namesDots: true, global: isGlobalScript, aliases: aliasedNames}
	pythonImports = importRule{names: importedWords, index: "__init__"}
	includes      = importRule{names: includedNames, viaOthers: func(file string) bool { return strings.HasPrefix(path.Ext(file), ".h") }}
	// mentions is for a language whose imports we do not know.
	mentions = importRule{names: words}
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	quotedPattern  = pattern("[\"'`]([\\w@#~$./\\[(][^\"'`\\n]*)[\"'`]")
	importPattern  = pattern(`\b(?:from\s+\S+\s+)?import\b[ \t]*(?:\([^)]*\)|(?:.*\\\r?\n)*.*)`)
	includePattern = pattern(`#\s*(?:include|import)\s*["<]([^">\n]+)`)
	modulePattern  = pattern(`(?m)^\s*(?:import|export)\b|\brequire\(|\bexports\b`)
	ambientPattern = pattern(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b`)
)

// stem returns the name by which a path is imported: its last element up to the first dot,
// without the sign that an alias may put before it.
func stem(file string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(path.Base(file), ".#@~$"), ".")
	return strings.ToLower(name)
}

// beforeModule is what can stand before the name of a module in TypeScript.
var beforeModule = []string{"from", "import", "module", "(", "path=", "types=", "*/", "\n"}

// quotedNames returns the names in the strings of a script that are paths, or stand where a module can.
func quotedNames(text string) []string {
	var names []string
	for _, match := range quotedPattern().FindAllStringSubmatchIndex(text, -1) {
		before := strings.TrimRight(text[:match[0]], " \t")
		quoted := text[match[2]:match[3]]
		follows := func(token string) bool { return strings.HasSuffix(before, token) }
		if strings.Contains(quoted, "/") || slices.ContainsFunc(beforeModule, follows) {
			names = append(names, stem(quoted))
		}
		if strings.HasSuffix(quoted, "/") { // as in "@/", an alias of some folder
			names = append(names, "")
		}
	}
	return names
}

// aliasedNames returns the names of the modules to which a package.json or a tsconfig.json may give another
// name, and of the settings that it extends.
func aliasedNames(file, text string) []string {
	var config struct {
		CompilerOptions     struct{ Paths json.RawMessage }
		References, Extends json.RawMessage
	}
	plain, err := hujson.Standardize([]byte(text))
	if matchesName(tsConfigs, file) && err == nil && json.Unmarshal(plain, &config) == nil {
		text = string(config.CompilerOptions.Paths) + string(config.References) + string(config.Extends)
	}
	return stemsOf(quotedPattern().FindAllStringSubmatch(text, -1))
}

func stemsOf(matches [][]string) []string {
	names := make([]string, len(matches))
	for i, match := range matches {
		names[i] = stem(match[1])
	}
	return names
}

func includedNames(text string) []string {
	return stemsOf(includePattern().FindAllStringSubmatch(text, -1))
}

func importedWords(text string) []string {
	return words(strings.Join(importPattern().FindAllString(text, -1), " "))
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) })
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isGlobalScript(file, text string) bool {
	return declaresGlobals(file, text) || !modulePattern().MatchString(text)
}

func declaresGlobals(file, text string) bool {
	return strings.Contains(file, ".d.") || ambientPattern().MatchString(text)
}

// importIndex remembers the names that each version of a file imports.
type importIndex map[string]importedNames

type importedNames struct {
	of    stamp
	names []string
	// declares says that it declares global types, through which a change to what it imports can reach any file.
	declares bool
}

func (x importIndex) lookup(t *tree, l *language, file string) importedNames {
	if known, ok := x[file]; ok && known.of == t.files[file] {
		return known
	}
	text, _ := t.read(file)
	found := importedNames{of: t.files[file]}
	if l.isSource(file) {
		found.names = l.imports.names(text)
		found.declares = l.imports.global != nil && declaresGlobals(file, text)
	} else {
		found.names = l.imports.aliases(file, text)
	}
	slices.Sort(found.names)
	found.names = slices.Compact(found.names)
	x[file] = found
	return found
}

// dependents returns the source files that a change to some files may break, directly or through others.
func (x importIndex) dependents(before, after *tree, l *language, changed []string) []string {
	rule, all := l.imports, after.sources(l)
	reachesAll := func(file string) bool {
		return l.isConfig(file) || l.isSource(file) && (rule.isGlobalIn(before, file) || rule.isGlobalIn(after, file))
	}
	if slices.ContainsFunc(changed, reachesAll) {
		return rule.checked(all)
	}
	importers := x.importers(after, l, all)
	reached := map[string]bool{}
	for queue := slices.Clone(changed); len(queue) > 0; queue = queue[1:] {
		for _, file := range rule.direct(queue[0], importers, all) {
			switch {
			case reached[file] || isOtherPackage(file, queue[0]):
			case l.isConfig(file) || x.lookup(after, l, file).declares:
				return rule.checked(all)
			default:
				reached[file] = true
				queue = append(queue, file)
			}
		}
	}
	return rule.checked(slices.Sorted(maps.Keys(reached)))
}

// isOtherPackage reports whether manifest is the package.json of a folder that does not hold file, and so cannot export it.
func isOtherPackage(manifest, file string) bool {
	return path.Base(manifest) == "package.json" && !slices.Contains(upwards(path.Dir(file)), path.Dir(manifest))
}

// importers returns, for each name, the files that may import it or give it an alias.
func (x importIndex) importers(t *tree, l *language, sources []string) map[string][]string {
	files := slices.Clone(sources)
	for file := range t.files {
		if l.imports.aliases != nil && l.isConfig(file) {
			files = append(files, file)
		}
	}
	importers := map[string][]string{}
	for _, file := range files {
		for _, name := range x.lookup(t, l, file).names {
			importers[name] = append(importers[name], file)
		}
	}
	return importers
}

// direct returns the files that may import file itself.
func (r *importRule) direct(file string, importers map[string][]string, all []string) []string {
	files := importers[stem(file)]
	if r.index == "" || stem(file) != r.index {
		return files
	}
	dir := path.Dir(file)
	files = slices.Concat(files, importers[stem(dir)])
	if r.namesDots {
		all = importers[""]
	}
	for _, other := range all {
		if dir == "." || strings.HasPrefix(other, dir+"/") { // it can say "." or ".."
			files = append(files, other)
		}
	}
	return files
}

func (r *importRule) isGlobalIn(t *tree, file string) bool {
	if r.global == nil {
		return false
	}
	text, ok := t.read(file)
	return ok && r.global(file, text)
}

// checked leaves out the files that are checked through others.
func (r *importRule) checked(files []string) []string {
	if r.viaOthers == nil {
		return files
	}
	return slices.DeleteFunc(files, r.viaOthers)
}

var moduleNamePattern = pattern("['\"`]([^'\"`]+)['\"`]")

// moduleIn returns the module that an error about an import quotes, or "".
func moduleIn(f finding) string {
	if match := moduleNamePattern().FindStringSubmatch(f.message); match != nil {
		return match[1]
	}
	return ""
}

// fellowImporters returns a few files that already import the module which an error says is missing.
func (x importIndex) fellowImporters(t *tree, l *language, f finding) []string {
	module := moduleIn(f)
	const enough = 5
	var files []string
	for _, file := range x.importers(t, l, t.sources(l))[stem(module)] {
		text, _ := t.read(file)
		if l.isSource(file) && strings.Contains(text, module) && len(files) < enough {
			files = append(files, file)
		}
	}
	return files
}
