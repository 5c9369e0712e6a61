package langserver

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A language is a set of files that one program checks together.
type language struct {
	name string
	// ids gives the protocol's language id for each file extension.
	ids map[string]string
	// configs are patterns for the names of files that bear on every source file.
	configs []string
	// data, if set, is the extension of other files that its code can import, with their types.
	data string
	// programs can check it, the best first. The first that works is used.
	programs []*program
	// install tells a user who has none of them what to get.
	install string
	// configured says that the user's settings name the program.
	configured bool
	// imports finds the files that a change can break. It is nil if every
	// program checks the whole project by itself.
	imports *importRule
}

// builtIn returns the languages that need no settings.
func builtIn() []*language {
	return []*language{{
		name:     "go",
		ids:      map[string]string{".go": "go"},
		configs:  []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
		programs: []*program{gopls(), goVet()},
		install:  "install gopls: go install golang.org/x/tools/gopls@latest",
	}, {
		name: "typescript",
		ids: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		configs:  append([]string{"package.json"}, tsConfigs...),
		data:     ".json",
		programs: []*program{typescript7(), typescriptLanguageServer(), tsc()},
		install:  "install TypeScript: npm install --global typescript",
		imports:  &scriptImports,
	}, {
		name:     "python",
		ids:      map[string]string{".py": "python", ".pyi": "python"},
		configs:  []string{"pyproject.toml", "ty.toml", "pyrightconfig.json"},
		programs: []*program{ty(), pyright("pyright"), pyright("basedpyright"), pythonParser("python3"), pythonParser("python")},
		install:  "install ty or pyright: pip install ty",
		imports:  &pythonImports,
	}, {
		name:     "rust",
		ids:      map[string]string{".rs": "rust"},
		configs:  []string{"Cargo.toml", "Cargo.lock"},
		programs: []*program{cargoCheck()},
		install:  "install cargo, which comes with rustup",
	}, {
		name: "c",
		ids: map[string]string{
			".c": "c", ".h": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp", ".hxx": "cpp",
		},
		configs:  []string{"compile_commands.json", "compile_flags.txt", ".clangd"},
		programs: []*program{clangd()},
		install:  "install clangd",
		imports:  &includes,
	}}
}

// otherNames are names by which settings may also mean a built-in language.
var otherNames = map[string]string{"golang": "go", "javascript": "typescript", "cpp": "c", "c++": "c"}

// languages returns the user's languages, and then the built-in ones with the user's servers.
func (s Settings) languages() []*language {
	known := builtIn()
	var added []*language
	for _, name := range slices.Sorted(maps.Keys(s.Servers)) {
		server := s.Servers[name]
		i := slices.IndexFunc(known, func(l *language) bool { return l.name == name || l.name == otherNames[name] })
		if i >= 0 {
			known[i].configure(name, server)
			continue
		}
		l := &language{name: name, ids: map[string]string{}, imports: &mentions}
		if len(server.Extensions) == 0 {
			server.Extensions = []string{name}
		}
		l.install = "set language-servers." + name + ".command"
		l.configure(name, server)
		added = append(added, l)
	}
	return append(added, known...)
}

// configure lays the user's entry, which has the given name, over a language.
func (l *language) configure(name string, s Server) {
	for _, extension := range s.Extensions {
		extension = "." + strings.ToLower(strings.TrimLeft(extension, "*."))
		if l.ids[extension] == "" {
			l.ids[extension] = name
		}
	}
	switch s.Command {
	case "":
	case "off", "false":
		l.programs, l.install = nil, "language-servers."+name+" is off"
	default:
		l.programs, l.configured = l.programsFor(s.Command), true
		l.install = "install " + s.Command + ", which language-servers." + name + " names"
		if len(s.Args) > 0 {
			l.programs[0].args = s.Args
		}
	}
	for _, p := range l.programs {
		if p.server != nil && s.Settings != nil {
			p.server.settings = overlaid(p.server.settings, s.Settings)
		}
	}
}

// programsFor returns how to use a command: as the built-in programs of that name, or else as any server.
func (l *language) programsFor(command string) []*program {
	name := strings.TrimSuffix(filepath.Base(command), filepath.Ext(command))
	unversioned := strings.TrimRight(name, "-0123456789") // as in clangd-19
	var known []*program
	for _, p := range l.programs {
		switch p.command {
		case name, unversioned:
			p.command = command
		case name + "-langserver": // pyright's command line, beside which its server is installed
			p.command = strings.TrimSuffix(command, filepath.Ext(command)) + "-langserver"
		default:
			continue
		}
		known = append(known, p)
	}
	if len(known) > 0 {
		return known
	}
	if l.imports == nil {
		l.imports = &mentions
	}
	return []*program{otherServer(name, command)}
}

// overlaid returns base with the values of over, merging maps at every depth.
func overlaid(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if under, both := merged[key].(map[string]any); both && isMap {
			value = overlaid(under, inner)
		}
		merged[key] = value
	}
	return merged
}

// id returns the protocol's language id of a source file, and "" for any other file.
func (l *language) id(file string) string { return l.ids[strings.ToLower(path.Ext(file))] }

func (l *language) isSource(file string) bool { return l.id(file) != "" }

func (l *language) isConfig(file string) bool { return matchesName(l.configs, file) }

func (l *language) isData(file string) bool { return l.data != "" && path.Ext(file) == l.data }

func (l *language) owns(file string) bool { return l.isSource(file) || l.isConfig(file) }

// languageOf returns the language that owns a file, or nil.
func languageOf(languages []*language, file string) *language {
	for _, l := range languages {
		if l.owns(file) {
			return l
		}
	}
	return nil
}

// matters reports whether a program may read a file.
func matters(languages []*language, file string) bool {
	return slices.ContainsFunc(languages, func(l *language) bool { return l.owns(file) || l.isData(file) })
}

// matchesName reports whether the last element of file matches one of the patterns.
func matchesName(patterns []string, file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// proseNames match files that are for people, or are plain lists, and so have nothing to get wrong.
const proseNames = "*.md *.markdown *.txt *.text *.rst *.adoc *.asciidoc *.org *.log *.csv *.tsv *.diff *.patch *.golden *.snap " +
	".*ignore .gitattributes .gitkeep .keep .mailmap codeowners"

// isProse reports whether a file is neither code nor data.
func isProse(file, text string) bool {
	name := strings.ToLower(path.Base(file))
	if name == "cmakelists.txt" || strings.HasPrefix(text, "#!") {
		return false
	}
	if !strings.Contains(name, ".") { // README and LICENSE are, and Makefile and Dockerfile are not
		return !strings.HasSuffix(name, "file") && name != "build" && name != "workspace"
	}
	return matchesName(strings.Fields(proseNames), name)
}
