package lsp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/engines/prose"
	"pillion/workspace"
)

const (
	commandPrefix = "pillion."
	requestFailed = jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed)
)

// A commandSpec declares one command of workspace/executeCommand.
type commandSpec struct {
	name string
	// run is called with s.mu held, and must not wait.
	run func(*server, *request) (any, error)
	// bare returns the field that a bare string fills.
	bare func(*arguments) *string
	// reviews is set if it needs the proposals as they are at this moment.
	reviews bool
}

func commandSpecs() []commandSpec {
	prompt := func(a *arguments) *string { return &a.Prompt }
	proposal := func(a *arguments) *string { return &a.Proposal }
	image := func(a *arguments) *string { return &a.Image }
	question := func(a *arguments) *string { return &a.Question }
	jobID := func(a *arguments) *string { return &a.Job }
	return []commandSpec{
		{"ask", (*server).ask, prompt, false},
		{"search", (*server).search, func(a *arguments) *string { return &a.Query }, false},
		{"fetch", (*server).fetch, func(a *arguments) *string { return &a.URL }, false},
		{"see", (*server).see, image, false},
		{"insertImageText", (*server).insertImageText, image, false},
		{"writeAltText", (*server).writeAltText, nil, false},
		{"stage", (*server).stage, func(a *arguments) *string { return &a.Command }, false},
		{"review", (*server).review, proposal, true},
		{"source", (*server).source, proposal, true},
		{"accept", (*server).accept, proposal, true},
		{"reject", (*server).reject, proposal, true},
		{"undo", (*server).undo, proposal, true},
		{"refine", (*server).refine, prompt, true},
		{"check", (*server).check, proposal, true},
		{"approve", answer(true), question, false},
		{"deny", answer(false), question, false},
		{"cancel", (*server).cancel, jobID, false},
		{"open", (*server).openDocument, jobID, false},
		{"dismiss", (*server).dismiss, jobID, false},
		{"status", nil, nil, true},
	}
}

func commandNames() (names []string) {
	for _, c := range commandSpecs() {
		names = append(names, commandPrefix+c.name)
	}
	return names
}

// arguments is the object that commands take. Each reads some of its fields.
type arguments struct {
	URI   string          `json:"uri,omitzero"`
	Range *protocol.Range `json:"range,omitzero"`
	Open  bool            `json:"open,omitzero"`

	Prompt      string            `json:"prompt,omitzero"`
	Action      string            `json:"action,omitzero"`
	Comment     bool              `json:"comment,omitzero"` // the prompt is the comment at Range
	Images      []string          `json:"images,omitzero"`
	Diagnostics []protocol.LSPAny `json:"diagnostics,omitzero"`
	Web         bool              `json:"web,omitzero"`
	Plan        bool              `json:"plan,omitzero"`
	Role        string            `json:"role,omitzero"`
	Session     string            `json:"session,omitzero"`

	Query   string `json:"query,omitzero"`
	URL     string `json:"url,omitzero"`
	Image   string `json:"image,omitzero"`
	Command string `json:"command,omitzero"`
	Title   string `json:"title,omitzero"`
	Project bool   `json:"project,omitzero"` // Command is from the project file

	Proposal string `json:"proposal,omitzero"`
	Revision int    `json:"revision,omitzero"`
	Hunks    []int  `json:"hunks,omitzero"`
	Question string `json:"question,omitzero"`
	Always   bool   `json:"always,omitzero"`
	Job      string `json:"job,omitzero"`
}

// command returns a command for a menu or a lens.
func command(title, name string, a arguments) protocol.Command {
	return protocol.Command{Title: title, Command: commandPrefix + name, Arguments: []protocol.LSPAny{marshal(a)}}
}

// A request is a command's arguments, placed among the open documents.
type request struct {
	arguments
	path string    // the file that it names, if any
	doc  *document // that file, if it is open
	at   place     // where to show it: in that file, or where the user last was
	root string
}

func (s *server) execute(ctx context.Context, p *protocol.ExecuteCommandParams) (any, error) {
	result, err := s.run(ctx, p)
	if err == nil {
		return result, nil
	}
	if !s.client.extension && !s.client.neovim { // Neovim shows the error, but Helix only logs it
		s.say(protocol.MessageTypeError, err.Error())
	}
	if _, coded := errors.AsType[*jsonrpc2.Error](err); !coded {
		err = jsonrpc2.NewError(requestFailed, err.Error())
	}
	return nil, err
}

func (s *server) run(ctx context.Context, p *protocol.ExecuteCommandParams) (any, error) {
	specs := commandSpecs()
	i := slices.IndexFunc(specs, func(c commandSpec) bool { return commandPrefix+c.name == p.Command })
	if i < 0 {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "there is no command %q", p.Command)
	}
	spec := specs[i]
	a, err := spec.parse(p.Arguments)
	if err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%s: %v", p.Command, err)
	}
	if decides(spec.name) { // in the order of the user's keys
		earlier, started := s.lastDecision, make(chan struct{})
		defer close(started)
		s.lastDecision = started
		jsonrpc2.Async(ctx)
		if err := s.awaitDecisions(ctx, earlier); err != nil {
			return nil, err
		}
	} else if spec.reviews {
		jsonrpc2.Async(ctx)
	}
	if spec.reviews {
		s.mu.Lock()
		if a.Proposal != "" && s.reviewOf(a.Proposal) == nil {
			s.publisher.reload(a.Proposal)
		}
		s.mu.Unlock()
		if err := s.publisher.settle(ctx); err != nil {
			return nil, err
		}
	}
	if spec.run == nil {
		return s.snapshot(), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.place(a)
	if err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%s: %v", p.Command, err)
	}
	return spec.run(s, r)
}

// parse reads an object, or one of the forms that are easier to type in Helix.
func (c commandSpec) parse(values []protocol.LSPAny) (a arguments, err error) {
	values = slices.DeleteFunc(values, func(v protocol.LSPAny) bool { return v.Kind() == 'n' || string(v) == "[]" }) // Lua's empty table
	kinds := ""
	for _, v := range values {
		kinds += string(rune(v.Kind()))
	}
	switch {
	case kinds == "":
	case kinds == "{":
		decoder := json.NewDecoder(bytes.NewReader(values[0]))
		decoder.DisallowUnknownFields() // a mistyped "hunks" must not mean all of them
		if err = decoder.Decode(&a); err == nil && a.Hunks != nil && len(a.Hunks) == 0 {
			err = errors.New("hunks is empty; leave it out to mean all")
		}
	case kinds == `"` && c.bare != nil:
		err = json.Unmarshal(values[0], c.bare(&a))
	case kinds == `"00"` && c.name == "ask":
		var first, last uint32
		err = errors.Join(json.Unmarshal(values[0], &a.URI), json.Unmarshal(values[1], &first), json.Unmarshal(values[2], &last), json.Unmarshal(values[3], &a.Prompt))
		a.Range = new(lspwire.WholeLines(int(max(min(first, last), 1))-1, int(max(first, last, 1))))
	case strings.Trim(kinds, "0") == "" && c.reviews:
		a.Hunks = make([]int, len(values))
		for i, v := range values {
			err = cmp.Or(err, json.Unmarshal(v, &a.Hunks[i]))
		}
	default:
		err = errors.New("give one JSON object, or one string in double quotes")
	}
	if err != nil {
		err = errors.New(strings.ReplaceAll(err.Error(), "json: ", ""))
	}
	return a, err
}

// place finds the file, line and workspace of a command. The caller holds s.mu.
func (s *server) place(a arguments) (*request, error) {
	r := &request{arguments: a, at: s.active}
	if a.URI != "" {
		var ok bool
		if r.path, ok = lspwire.PathOf(a.URI); !ok {
			if strings.Contains(a.URI, "://") || strings.HasPrefix(a.URI, "untitled:") {
				return nil, fmt.Errorf("%s is not a file: save it first", a.URI)
			}
			r.path = s.pathNamed(a.URI)
		}
		if r.doc = s.documents[r.path]; r.path != r.at.path {
			r.at = place{path: r.path}
		}
		if a.Range != nil {
			r.at.line = int(min(a.Range.Start.Line, a.Range.End.Line))
		}
	}
	r.root = s.rootOf(r.at.path)
	return r, nil
}

// pathNamed returns the file that Helix calls name: a path from its working
// folder, which need not be ours, or from the home folder.
func (s *server) pathNamed(name string) string {
	if name = workspace.ExpandHome(filepath.Clean(name)); filepath.IsAbs(name) {
		return name
	}
	ends := func(path string) bool { return strings.HasSuffix(path, string(filepath.Separator)+name) }
	guess := filepath.Join(s.rootOf(s.active.path), name)
	if s.documents[guess] != nil {
		return guess
	}
	if ends(s.active.path) {
		return s.active.path
	}
	for path := range s.documents {
		if ends(path) {
			return path
		}
	}
	return guess
}

// only returns the one thing that fits. With none or several, its error says
// what there is.
func only[T any](fitting []T, noun, id string, describe func(T) (id, title string)) (one T, err error) {
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) == 0 && id != "":
		return one, fmt.Errorf("%s is no %s", id, noun)
	case len(fitting) == 0:
		return one, errors.New("there is no " + noun)
	}
	var names []string
	for _, thing := range fitting {
		id, title := describe(thing)
		names = append(names, fmt.Sprintf("%q (%s)", id, prose.Line(title, titleWidth/2)))
	}
	return one, fmt.Errorf("there is more than one %s; name one of %s", noun, strings.Join(names, ", "))
}
