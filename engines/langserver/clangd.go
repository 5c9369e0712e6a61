package langserver

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"mvdan.cc/sh/v3/shell"

	"pillion/workspace"
)

// missingHeader is clangd's code for an #include that it cannot follow.
const missingHeader = "pp_file_not_found"

// askClangd sets aside the errors that come from clangd's not building a file as the project does.
func askClangd(ctx context.Context, s *server, files []string) (report, error) {
	r, err := awaitPushes(ctx, s, files)
	isFlagOfGCC := func(f finding) bool { return strings.HasPrefix(f.code, "drv_unknown_argument") }
	r.findings = slices.DeleteFunc(r.findings, isFlagOfGCC)
	for _, missing := range r.findings {
		if missing.code != missingHeader {
			continue
		}
		header := moduleIn(missing)
		// The project's own build may have the header's folder on its search path.
		mayBeFound := !s.hasBuildSettings() && s.hasHeader(header)
		r.doubt(missing.path, "clangd does not find "+header, func(f finding) bool {
			if f == missing {
				return !mayBeFound
			}
			return f.code == "expected_expression" || f.code == missingHeader
		})
	}
	return r, err
}

// hasBuildSettings reports whether the project tells clangd how it is built.
func (s *server) hasBuildSettings() bool {
	for file := range s.tree.files {
		if s.language.isConfig(file) {
			return true
		}
	}
	return s.tree.has("build/compile_commands.json") // a folder that is marked as a cache is not scanned
}

// hasHeader reports whether an #include of this name would work with some folder of the project on the search path.
func (s *server) hasHeader(name string) bool {
	for file := range s.tree.files {
		if strings.HasSuffix("/"+file, "/"+name) {
			return true
		}
	}
	return false
}

// compileCommand is an entry of compile_commands.json.
type compileCommand struct {
	Directory, File, Command string
	Arguments                []string
}

// describeCFile tells clangd how to compile a file, where its own choice would be wrong.
func describeCFile(s *server, file string) {
	command, ok := s.relocatedCommand(file)
	if !ok {
		command, ok = s.guessedCommand(file)
	}
	if !ok {
		return
	}
	changes := object{s.abs(file): object{"workingDirectory": command.Directory, "compilationCommand": command.Arguments}}
	s.notify(protocol.MethodWorkspaceDidChangeConfiguration, object{"settings": object{"compilationDatabaseChanges": changes}})
}

// guessedCommand returns a command for a file of a project that does not say how it is built. clangd
// would take a header of C for Objective-C++, whose symbols are other ones, and C++ for that of 2017.
func (s *server) guessedCommand(file string) (compileCommand, bool) {
	if s.hasBuildSettings() || path.Ext(file) == ".c" {
		return compileCommand{}, false
	}
	var hasC, hasCPP bool
	for other := range s.tree.files {
		hasC = hasC || path.Ext(other) == ".c"
		hasCPP = hasCPP || s.language.id(other) == "cpp"
	}
	command := compileCommand{Directory: s.root}
	switch {
	case path.Ext(file) == ".h" && hasC && !hasCPP:
		command.Arguments = []string{"clang", "-xc-header", s.abs(file)}
	case path.Ext(file) == ".h":
		command.Arguments = []string{"clang", "-xobjective-c++-header", "-std=gnu++20", s.abs(file)}
	case s.language.id(file) == "cpp":
		command.Arguments = []string{"clang", "-std=gnu++20", s.abs(file)}
	}
	return command, command.Arguments != nil
}

// relocatedCommand returns a file's command with the place's root for the workspace's,
// if the two differ. As it is written, it would include the user's headers and not the draft's.
func (s *server) relocatedCommand(file string) (compileCommand, bool) {
	root := s.tree.draft.Workspace().Root()
	if root == s.root {
		return compileCommand{}, false
	}
	if s.compileCommands == nil {
		s.compileCommands = readCompileCommands(s.tree, root)
	}
	command, ok := s.compileCommands[filepath.Join(root, file)]
	if !ok {
		return command, false
	}
	if command.Arguments == nil {
		command.Arguments, _ = shell.Fields(command.Command, func(string) string { return "" })
	}
	moved := compileCommand{Directory: strings.Replace(command.Directory, root, s.root, 1)}
	for _, arg := range command.Arguments {
		moved.Arguments = append(moved.Arguments, strings.ReplaceAll(arg, root, s.root))
	}
	return moved, len(moved.Arguments) > 0
}

// readCompileCommands returns the commands of every compile_commands.json, by absolute path.
func readCompileCommands(t *tree, root string) map[string]compileCommand {
	commands := map[string]compileCommand{}
	var databases []string
	for file := range t.files {
		if path.Base(file) == "compile_commands.json" {
			databases = append(databases, file)
		}
	}
	slices.Sort(databases)
	for _, database := range databases {
		content, _ := t.read(database)
		var entries []compileCommand
		_ = json.Unmarshal([]byte(content), &entries) // clangd cannot read it either
		for _, entry := range entries {
			commands[filepath.Clean(workspace.PathFrom(workspace.PathFrom(root, entry.Directory), entry.File))] = entry
		}
	}
	return commands
}
