package lsp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
)

// client is what the server has to know about its editor.
type client struct {
	encoding    encoding
	progress    bool // it shows $/progress
	lensRefresh bool
	// batches is set if it checks the version of every file in a WorkspaceEdit.
	// Neovim checks only the first, and says nothing of how it handles failure.
	batches bool
	helix   bool
	neovim  bool

	extension       bool // it opted into the pillion/… notifications
	hunkDiagnostics bool
}

// crEndsLines reports whether the client ends a line of text at a lone CR, as
// the protocol says. Helix never does, and Neovim only in a file with no LF.
func (c client) crEndsLines(text string) bool {
	return !c.helix && (!c.neovim || !strings.Contains(text, "\n") && strings.Contains(text, "\r"))
}

// mapper returns a mapper for text as this client would hold it.
func (c client) mapper(text string) *mapper { return newMapper(text, c.encoding, c.crEndsLines(text)) }

// initializeParams is the part of protocol.InitializeParams that we read.
// Decoding the whole would fail for a fault in a part that we do not, such as
// the [] that Lua sends for an empty object.
type initializeParams struct {
	ClientInfo            protocol.LSPAny `json:"clientInfo"`
	RootURI               string          `json:"rootUri"`
	RootPath              string          `json:"rootPath"`
	WorkspaceFolders      []documentID    `json:"workspaceFolders"`
	Capabilities          protocol.LSPAny `json:"capabilities"`
	InitializationOptions protocol.LSPAny `json:"initializationOptions"`
}

// field returns the value at a path of keys, or fallback if there is none of type T.
func field[T any](object protocol.LSPAny, fallback T, path ...string) T {
	for _, key := range path {
		var fields map[string]protocol.LSPAny
		if protocol.Unmarshal(object, &fields) != nil {
			return fallback
		}
		object = fields[key]
	}
	var value *T
	if protocol.Unmarshal(object, &value) != nil || value == nil {
		return fallback
	}
	return *value
}

func (s *server) initialize(p *initializeParams) (*protocol.InitializeResult, error) {
	name := strings.ToLower(field(p.ClientInfo, "", "name"))
	ofWorkspace := field(p.Capabilities, protocol.LSPAny(nil), "workspace")
	s.client = client{
		encoding:        chooseEncoding(field(p.Capabilities, []protocol.PositionEncodingKind{}, "general", "positionEncodings")),
		progress:        field(p.Capabilities, false, "window", "workDoneProgress"),
		lensRefresh:     field(ofWorkspace, false, "codeLens", "refreshSupport"),
		batches:         field(ofWorkspace, "", "workspaceEdit", "failureHandling") != "",
		helix:           name == "helix",
		neovim:          name == "neovim",
		extension:       field(p.InitializationOptions, false, "extension"),
		hunkDiagnostics: field(p.InitializationOptions, true, "hunkDiagnostics"),
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = serving
	if len(p.WorkspaceFolders) == 0 {
		p.WorkspaceFolders = []documentID{{URI: p.RootURI}}
	}
	s.addFolders(p.WorkspaceFolders)
	if len(s.folders) == 0 && filepath.IsAbs(p.RootPath) {
		s.addFolders([]documentID{{URI: string(s.uriOf(p.RootPath))}})
	}

	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "pillion", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: protocol.PositionEncodingKind(s.client.encoding),
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true),
				Change:    new(protocol.TextDocumentSyncKindIncremental),
				Save:      &protocol.SaveOptions{},
			},
			CodeActionProvider: &protocol.CodeActionOptions{
				CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor},
			},
			CodeLensProvider:       &protocol.CodeLensOptions{},
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: commandNames()},
			// Without this, Helix starts another server for each nested root.
			Workspace: &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
				Supported: new(true), ChangeNotifications: protocol.Boolean(true),
			}},
		},
	}, nil
}

// begin starts the work that goes on beside the handlers. None of it may send
// anything before the client has the reply to initialize, as any later message
// shows that it has.
func (s *server) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	store := s.service.Proposals
	s.background(s.publisher.run)
	s.background(func() {
		store.PublishDirty(s.ctx, s.buffers, func(err error) {
			s.say(protocol.MessageTypeWarning, "other pillion processes cannot be told of unsaved files: "+err.Error())
		})
	})
	s.background(func() {
		if err := store.Recover(); err != nil {
			s.say(protocol.MessageTypeError, err.Error())
		}
		if err := store.Prune(time.Now()); err != nil {
			s.Log.Warn("pruning proposals", "error", err)
		}
		s.shelf.prune()
	})
}

type foldersParams struct {
	Event struct {
		Added   []documentID `json:"added"`
		Removed []documentID `json:"removed"`
	} `json:"event"`
}

func (s *server) didChangeFolders(p *foldersParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, folder := range p.Event.Removed {
		path, _ := pathOf(folder.URI)
		gone := func(root string) bool { return root == path }
		s.folders = slices.DeleteFunc(s.folders, gone)
		s.roots = slices.DeleteFunc(slices.Clone(s.roots), gone)
		s.configs.Forget(path)
	}
	s.addFolders(p.Event.Added)
	s.publisher.reload("")
	return nil
}

// addFolders adds workspace folders. The caller holds s.mu.
func (s *server) addFolders(folders []documentID) {
	for _, folder := range folders {
		path, ok := pathOf(folder.URI)
		if !ok || slices.Contains(s.folders, path) || s.shelf.holds(path) {
			continue
		}
		// Helix announces every nested go.mod as a folder, which the user did not ask for.
		if s.client.helix && s.folderOf(path) != "" {
			continue
		}
		s.folders = append(s.folders, path)
		s.addRoot(path)
	}
}

// addRoot has root's settings and proposals followed. The caller holds s.mu.
func (s *server) addRoot(root string) {
	if !slices.Contains(s.roots, root) {
		s.roots = append(slices.Clip(s.roots), root)
		s.publisher.reload("")
	}
}

// folderOf returns the innermost workspace folder that holds path, or "". The
// caller holds s.mu.
func (s *server) folderOf(path string) (found string) {
	for _, folder := range s.folders {
		if within(folder, path) && len(folder) > len(found) {
			found = folder
		}
	}
	return found
}

// rootOf returns the workspace root for a request made in the file at path,
// which may be "". The caller holds s.mu. Only for a file outside every
// folder does it look at the disk, for the repository that holds it.
func (s *server) rootOf(path string) string {
	if d := s.documents[path]; d != nil && d.about != nil {
		return d.about.Root
	}
	if folder := s.folderOf(path); folder != "" {
		return folder
	}
	if path == "" || s.shelf.holds(path) {
		if len(s.folders) > 0 {
			return s.folders[0]
		}
		dir, _ := os.Getwd()
		return cmp.Or(dir, ".")
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return filepath.Dir(path)
}

// within reports whether path is dir or lies in it.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && path != "" && (rest == "" || rest[0] == filepath.Separator)
}
