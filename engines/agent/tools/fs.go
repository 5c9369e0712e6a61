package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/workspace"
	"pillion/workspace/notebook"
	"pillion/workspace/text"
)

// Files returns the tools that read and edit the viewer's draft. The gate
// decides on reads outside the workspace; nothing outside it can be edited.
func Files(viewer *Viewer, gate *policy.Gate) []Tool {
	f := fileTools{draft: viewer.draft, viewer: viewer, gate: gate, made: map[string]madeEdit{}}
	const final = `"final":{"type":"string","description":"One-line summary, if this finishes the task"}`
	define := func(name, description, properties, required string) llm.Tool {
		schema := `{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`
		return llm.Tool{Name: name, Description: description, Schema: json.RawMessage(schema)}
	}
	return []Tool{{
		Tool: define("fs_read_file", "Read a file as numbered lines, or list a folder.",
			`"path":{"type":"string"},"offset":{"type":"integer","description":"First line, from 1"},`+
				`"limit":{"type":"integer","description":"Lines"},"column":{"type":"integer"}`, `"path"`),
		ReadOnly: true, Subject: subjectOf("path"), Paths: pathArgument, Run: f.read,
	}, {
		Tool: define("fs_search", "Find lines by RE2 regular expression, or with only a glob, files. Honours .gitignore.",
			`"query":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"},"context":{"type":"integer"}`, ``),
		ReadOnly: true, Subject: searchSubject, Run: f.search,
	}, {
		Tool: define("fs_replace", "Replace old_text, quoted without line numbers. It must be unique in the file unless all is set.",
			`"path":{"type":"string"},"old_text":{"type":"string"},"new_text":{"type":"string"},"all":{"type":"boolean"},`+final,
			`"path","old_text","new_text"`),
		Subject: subjectOf("path"), Paths: pathArgument, Run: f.editing(f.replace),
	}, {
		Tool: define("fs_write_file", "Create a file, or overwrite one that you have read.",
			`"path":{"type":"string"},"content":{"type":"string"},`+final, `"path","content"`),
		Subject: subjectOf("path"), Paths: pathArgument, Run: f.editing(f.write),
	}, {
		Tool: define("fs_apply_patch", "Edit, add, move or delete files, all or nothing. Takes a unified diff, or *** Begin Patch "+
			"with *** Add File:, *** Update File:, *** Move to: and *** Delete File: sections.",
			`"patch":{"type":"string"},`+final, `"patch"`),
		Subject: patchSubject, Paths: patchPaths, Run: f.editing(f.patch),
	}}
}

type fileTools struct {
	draft  *workspace.Draft
	viewer *Viewer
	gate   *policy.Gate
	made   map[string]madeEdit // by the request that made it
}

// madeEdit is a file's text on both sides of an edit.
type madeEdit struct{ before, after string }

// ErrNoChange is the error of an edit that asks for none. Nothing is missing
// from the draft because of it.
var ErrNoChange = errors.New("nothing would change")

var errNumbered = errors.New("the new text has line numbers, which are no part of the file; leave them out")

const repeatedEdit = "You had made this edit already, so it was not made again."

// editing makes a Tool.Run of an edit, which says what it did.
func (f fileTools) editing(edit func(*arguments) (string, error)) func(context.Context, json.RawMessage) (Result, error) {
	return func(_ context.Context, raw json.RawMessage) (Result, error) {
		args := readArguments(raw)
		done, err := edit(args)
		if err != nil {
			return Result{}, f.withUnreadText(err)
		}
		switch args.bare("final") {
		case "true":
			return Result{Text: done, Final: prose.Headline(done)}, nil
		case "false":
			return Result{Text: done}, nil
		}
		return Result{Text: done, Final: strings.TrimSpace(args.optional("final"))}, nil
	}
}

// withUnreadText adds a file's text to the refusal to overwrite it unread, so
// that the next attempt can succeed.
func (f fileTools) withUnreadText(err error) error {
	unread, ok := errors.AsType[*workspace.UnreadError](err)
	if !ok {
		return err
	}
	excerpt, showErr := f.viewer.Show(unread.Path, 0, 0)
	if showErr != nil {
		return err
	}
	return fmt.Errorf("%w\nIt now reads:\n%s", err, excerpt)
}

// edit changes a file's text, unless the same request has been carried out and
// still stands: a model that repeats a call must not add its lines twice.
func (f fileTools) edit(path, request string, change func(string) (string, error)) (repeated bool, err error) {
	err = f.draft.Edit(path, func(old string) (string, error) {
		if made, ok := f.made[request]; ok {
			again, merged := text.Merge(made.before, made.after, old)
			repeated = merged && again == old
		}
		if repeated {
			return old, nil
		}
		edited, err := editAsShown(path, old, change)
		if err == nil {
			f.made[request] = madeEdit{old, edited}
		}
		return edited, err
	})
	return repeated, err
}

// editAsShown applies change to a file's text as a model is shown it: for a
// notebook, to its cells.
func editAsShown(path, old string, change func(string) (string, error)) (string, error) {
	checked := func(s string) (string, error) {
		edited, err := change(s)
		if err != nil {
			return "", err
		}
		return edited, checkWritten(s, edited)
	}
	book, ok := notebook.Open(path, old)
	if !ok {
		return checked(old)
	}
	cells, err := checked(book.Text())
	if err == nil {
		return book.WithText(cells)
	}
	// The change may be to what no cell shows, such as the kernel's name.
	_, ambiguous := errors.AsType[*text.AmbiguousError](err)
	if edited, rawErr := checked(old); rawErr == nil && !ambiguous && json.Valid([]byte(edited)) {
		return edited, nil
	}
	return "", err
}

func (f fileTools) replace(args *arguments) (string, error) {
	path := plainPath(args.required("path"))
	old := args.required("old_text")
	replacement := args.required("new_text")
	all := args.flag("all")
	switch {
	case args.err != nil:
		return "", args.err
	case old == "":
		return "", fmt.Errorf("old_text is empty; quote the text to replace, or use fs_write_file for a new %s", path)
	case old == replacement:
		return "", fmt.Errorf("old_text and new_text are the same, so %w in %s", ErrNoChange, path)
	}
	count := 0
	request := fmt.Sprintf("%q %q %q %t", path, old, replacement, all)
	repeated, err := f.edit(path, request, func(s string) (edited string, err error) {
		edited, count, err = text.Replace(s, strings.TrimPrefix(old, text.BOM), strings.TrimPrefix(replacement, text.BOM), all)
		return edited, err
	})
	if repeated {
		return repeatedEdit, err
	}
	return fmt.Sprintf("Edited %s in %s.", path, prose.Count(count, "place")), err
}

func (f fileTools) write(args *arguments) (string, error) {
	path := plainPath(args.required("path"))
	content := args.required("content")
	if args.err != nil {
		return "", args.err
	}
	return "Wrote " + path + ".", f.overwrite(path, content)
}

// overwrite is Draft.Write for text that a model wrote.
func (f fileTools) overwrite(path, content string) error {
	rel, err := f.draft.Workspace().Rel(f.draft.Workspace().Respell(path))
	if err != nil {
		return err
	}
	old, wasRead := f.draft.LastRead(rel)
	given, isJSON := notebook.Open(rel, text.LF(content))
	if !isJSON && !wasRead && notebook.Named(rel) {
		old = notebook.Empty
	}
	if _, isNotebook := notebook.Open(rel, old); isNotebook {
		content = text.LF(content)
		if isJSON {
			content = given.Text() // so that the outputs, which the model has not seen, are kept
		}
	}
	edited, err := editAsShown(rel, old, func(string) (string, error) { return content, nil })
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return f.draft.Write(path, edited)
}

// plainPath reads a path that a model spelled as a shell or an editor would.
// Taken as it is, it would make a folder named "~" or "file:".
func plainPath(path string) string {
	if strings.HasPrefix(path, "~/") {
		return workspace.ExpandHome(path)
	}
	if u, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file:///") {
		return u.Path
	}
	return path
}
