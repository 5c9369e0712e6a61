package chat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/guided"
	"pillion/workspace"
	"pillion/workspace/fit"
	"pillion/workspace/notebook"
	"pillion/workspace/text"
)

// mayFindFiles reports whether the request is one for which files that it does not name may be looked up.
func (t *turn) mayFindFiles() bool {
	return bool(t.Config.BuiltinTools.Filesystem) && t.args.Input == "" && !t.args.Pipe.Minimal && !t.args.Pipe.json()
}

// prepareRewrites settles which files the code of an answer may be for. With none, a model
// without tool calling is guided through the tools.
func (t *turn) prepareRewrites(ctx context.Context, b *brief) {
	r := &t.rewrites
	r.intent, r.request, r.selecting = t.args.intent(), fit.Request{Text: t.args.text()}, b.rewrite
	if !t.agent.Model().Tools && t.mayFindFiles() {
		t.addLikelyFiles(ctx, b)
	}
	for _, name := range b.paths() {
		_, _ = t.addRewritable(name) // a notebook is only shown
	}
	r.selecting = r.selecting && len(r.files) > 0 && r.files[0].Path == b.current.Path
	if !r.selecting && (!bool(t.Config.BuiltinTools.Filesystem) || t.args.Pipe.Minimal || t.args.Pipe.json() || t.args.Action == Test) {
		r.files = nil
	}
	if !t.agent.Model().Tools {
		t.addSubjects()
	}
	if len(r.files) == 0 && len(b.paths()) == 0 && len(b.images) == 0 && len(b.extras) == 0 && t.mayFindFiles() {
		r.guide.Task = &guided.Task{Request: r.request.Text, Edit: r.intent == wantsEdit, CodePrompt: t.codePrompt}
	}
}

// addLikelyFiles adds the files that a model with tools would find by itself: those that are named
// without their folder, those that are to be made, or else those that the conversation is about.
func (t *turn) addLikelyFiles(ctx context.Context, b *brief) {
	var missing []string
	for _, m := range mentionsOf(t.namesOf(ctx, t.args)) {
		name := fileNameIn(m.name)
		if _, err := t.draft.Read(m.name); !errors.Is(err, fs.ErrNotExist) || name == "" {
			continue
		}
		paths := []string{name}
		if _, err := t.draft.Read(name); err != nil {
			paths, _ = PathsEndingIn(ctx, t.Workspace, name)
		}
		switch {
		case len(paths) == 1 && len(b.files) < maxNamedFiles:
			_ = t.addFile(b, paths[0]) // as for any file that is only mentioned
		case len(paths) == 0:
			missing = append(missing, name)
		}
	}
	asked := words(strings.ToLower(t.args.Prompt))
	creates := slices.ContainsFunc([]string{"create", "write", "new", "add"}, func(verb string) bool { return slices.Contains(asked, verb) })
	for _, name := range missing {
		if rel, err := t.Workspace.Rel(name); err == nil && creates && b.current == nil && t.rewrites.intent != wantsAnswer {
			t.rewrites.files = append(t.rewrites.files, workspace.File{Path: rel})
			t.rewrites.intent = wantsEdit
		}
	}
	if len(b.paths()) == 0 && len(missing) == 0 {
		for _, name := range t.earlierFiles() {
			_ = t.addFile(b, name) // it may be gone
		}
	}
}

// fileNameIn returns the name of a file that a word is or, as in Chinese, has in its midst. It returns "" if there is none.
func fileNameIn(word string) string {
	for _, name := range append(strings.FieldsFunc(word, fit.JoinsWords), word) {
		if fit.IsFileName(name) {
			return name
		}
	}
	return ""
}

// earlierFiles returns the files that the conversation has edits of, or else those that it was last about.
func (t *turn) earlierFiles() []string {
	paths := t.changedPaths()
	for _, e := range slices.Backward(t.session.Events()) {
		if len(paths) > 0 {
			break
		}
		switch data := e.Data.(type) {
		case event.Decided:
			paths = data.Paths
		case event.TurnStarted:
			for _, attached := range data.Attached {
				if attached.Kind == event.File {
					paths = append(paths, attached.Name)
				}
			}
		}
	}
	return paths[:min(len(paths), maxNamedFiles)]
}

// addRewritable lets the code of an answer be for a file.
func (t *turn) addRewritable(name string) (workspace.File, error) {
	file, err := t.draft.Read(name)
	switch {
	case err != nil:
		return file, err
	case file.Binary(), notebook.Named(file.Path):
		return file, fmt.Errorf("%s cannot be edited by a model without tool calling", file.Path)
	}
	r := &t.rewrites
	if i := slices.IndexFunc(r.files, func(f workspace.File) bool { return f.Path == file.Path }); i >= 0 {
		return r.files[i], nil
	}
	r.files = append(r.files, file)
	return file, nil
}

// addSubjects notes the definitions at the user's place. A mere cursor counts only if the request names none.
func (t *turn) addSubjects() {
	place := t.args.Place
	file, err := t.draft.Read(place.Path)
	if err != nil || t.rewrites.request.Subjects != nil {
		return
	}
	lines := place.Lines
	if place.Comment != nil {
		lines = &place.Comment.Lines
	}
	isCursor := !place.Selects && place.Comment == nil && t.args.Action == ""
	if lines != nil && (!isCursor || len(t.rewrites.request.Named(file.Path, text.LF(file.Text))) == 0) {
		t.addSubjectsAt(file, *lines)
	}
}

func (t *turn) addSubjectsAt(file workspace.File, lines project.Lines) {
	for _, d := range fit.Definitions(file.Path, text.LF(file.Text)) {
		if d.First <= lines.Last && d.Last >= lines.First {
			t.rewrites.request.Subjects = append(t.rewrites.request.Subjects, d.Name)
		}
	}
}
