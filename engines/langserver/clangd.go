package langserver

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"mvdan.cc/sh/v3/shell"

	"pillion/workspace"
)

// compileCommand is an entry of compile_commands.json.
type compileCommand struct {
	Directory, File, Command string
	Arguments                []string
}

// describeCFile tells clangd how to compile a file, where its own choice would be wrong.
func describeCFile(s *server, file string) {
	command, ok := s.relocatedCommand(file)
	if !ok && s.isPlainCHeader(file) {
		command, ok = compileCommand{Directory: s.root, Arguments: []string{"clang", "-xc-header", s.abs(file)}}, true
	}
	if !ok {
		return
	}
	changes := object{s.abs(file): object{"workingDirectory": command.Directory, "compilationCommand": command.Arguments}}
	s.notify(protocol.MethodWorkspaceDidChangeConfiguration, object{"settings": object{"compilationDatabaseChanges": changes}})
}

// isPlainCHeader reports whether a file is a header in a project of C alone that does not
// say how it is built. clangd would take it for Objective-C++, whose symbols are other ones.
func (s *server) isPlainCHeader(file string) bool {
	if path.Ext(file) != ".h" {
		return false
	}
	hasC := false
	for other := range s.tree.files {
		if s.language.isConfig(other) || s.language.id(other) == "cpp" {
			return false
		}
		hasC = hasC || path.Ext(other) == ".c"
	}
	return hasC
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
