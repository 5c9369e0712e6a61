package langserver

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A dialect is what is particular to one language server.
type dialect struct {
	options  object // sent with initialize
	settings object // given when it asks for its configuration
	// barrier returns the errors in some files, once they are complete.
	barrier barrier
	// beforeOpen, if set, is called before a file is opened.
	beforeOpen func(s *server, file string)
	// searchPath, if set, returns the variables by which it finds the modules of a tree at root.
	searchPath func(root string, t *tree, l *language, imports importIndex) []string
	// rereadsConfig says that it follows changes of config files and dependencies. Others are restarted.
	rereadsConfig bool
	// opensChanged says that it is sent the text of each file that changes. Such a server
	// does not listen for changes on disk, or misses two within one tick of the clock.
	opensChanged bool
	// needsReload says that it must be told to load the project anew when files come or go.
	needsReload bool
	// lags says that it may answer before it has acted on a change. It is restarted when a file
	// comes, goes or changes without being open, and before it is asked which errors were there before.
	lags bool
	// searchesOpenOnly says that it finds references only in files that it has checked and that are still open.
	searchesOpenOnly bool
}

func hasCode(codes ...string) func(finding) bool {
	return func(f finding) bool { return slices.Contains(codes, f.code) }
}

// goOffline keeps the go command from downloading modules and toolchains.
var goOffline = []string{"GOPROXY=off", "GOTOOLCHAIN=local"}

func gopls() *program {
	settings := object{
		"diagnosticsDelay": "24h", // it checks when it is asked to, and does not compete with that
		"staticcheck":      false,
		"linksInHover":     false,
	}
	return &program{
		name: "gopls", command: "gopls", env: append([]string{"GO_TELEMETRY_CHILD=2"}, goOffline...), wholeProject: true,
		server:     &dialect{options: settings, settings: object{"gopls": settings}, barrier: askGopls, rereadsConfig: true},
		unresolved: isMissingGoModule,
		masks: func(f finding, changed string) bool {
			stopsTypeCheck := f.code == "syntax" || f.code == "BrokenImport" || f.code == "go list"
			return stopsTypeCheck && (path.Dir(f.path) == path.Dir(changed) || path.Ext(f.path) != ".go")
		},
	}
}

func isMissingGoModule(f finding) bool {
	return f.code == "BrokenImport" || strings.Contains(f.message, "GOPROXY=off") || strings.Contains(f.message, "GOTOOLCHAIN=local")
}

// missingScriptModule has TypeScript's codes for a module, or its types, that cannot be found.
var missingScriptModule = []string{"2307", "2792", "2882", "7016", "2580", "2591"}

func typescript7() *program {
	// For a JavaScript project it would otherwise run npm, to fetch types.
	settings := object{"disableAutomaticTypeAcquisition": true, "tsserver": object{"automaticTypeAcquisition": object{"enabled": false}}}
	settings["suggestionActions"] = object{"enabled": false} // they are no errors, and take time to find
	return &program{
		name: "tsc", command: "tsc", args: []string{"--lsp", "--stdio"},
		fits: func(installed string) bool {
			major, known := typescriptVersion(installed)
			return !known || major >= 7
		},
		server:     &dialect{settings: object{"js/ts": settings, "typescript": settings, "javascript": settings}, barrier: askTypeScript},
		unresolved: hasCode(missingScriptModule...),
	}
}

// typescriptVersion reads the major version of the npm package that a tsc belongs to.
func typescriptVersion(tsc string) (major int, known bool) {
	target, _ := filepath.EvalSymlinks(tsc)
	for _, manifest := range []string{"../../package.json", "../../typescript/package.json"} {
		data, _ := os.ReadFile(filepath.Join(target, manifest))
		var pkg struct{ Name, Version string }
		if json.Unmarshal(data, &pkg) == nil && pkg.Name == "typescript" {
			first, _, _ := strings.Cut(pkg.Version, ".")
			major, err := strconv.Atoi(first)
			return major, err == nil
		}
	}
	return 0, false
}

func typescriptLanguageServer() *program {
	return &program{
		name: "typescript-language-server", command: "typescript-language-server", args: []string{"--stdio"},
		runsProjectCode: true, // the repository's own TypeScript, and the plugins of its tsconfig.json
		server: &dialect{
			options:      object{"disableAutomaticTypingAcquisition": true, "tsserver": object{"useSyntaxServer": "never"}},
			barrier:      askTSServer,
			opensChanged: true, needsReload: true,
		},
		unresolved: hasCode(missingScriptModule...),
	}
}

func ty() *program {
	unresolved := hasCode("import-not-found", "unresolved-import")
	return &program{
		name: "ty", command: "ty", args: []string{"server"},
		server:     &dialect{barrier: askPython, opensChanged: true, searchPath: pythonPath},
		unresolved: unresolved,
		masks:      hidesCallers(unresolved),
	}
}

// pyright returns pyright, or a fork of it.
func pyright(name string) *program {
	unresolved := hasCode("reportMissingImports")
	return &program{
		name: name, command: name + "-langserver", args: []string{"--stdio"},
		runsProjectCode: true, // the Python of the repository's virtual environment
		server:          &dialect{barrier: askPython, opensChanged: true, searchPath: pythonPath},
		unresolved:      unresolved,
		masks:           hidesCallers(unresolved),
	}
}

func clangd() *program {
	return &program{
		// Its index would be written into the tree, and would be silently incomplete for a while.
		name: "clangd", command: "clangd", args: []string{"--background-index=false", "--clang-tidy=false", "--log=error"},
		server:     &dialect{barrier: askClangd, beforeOpen: describeCFile, searchesOpenOnly: true},
		unresolved: hasCode(missingHeader),
		masks: func(f finding, _ string) bool {
			return f.code == missingHeader || f.code == "fatal_too_many_errors"
		},
	}
}

// otherServer returns a server of which we know only that it speaks the protocol.
// The protocol lets it answer before it has acted on news of the disk.
func otherServer(name, command string) *program {
	return &program{name: name, command: command, runsProjectCode: true, server: &dialect{barrier: awaitPushes, lags: true}}
}
