package langserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"pillion/engines/langserver/syntax"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// The limits of what a verdict holds.
const (
	maxErrors  = 200
	maxMessage = 500 // characters
)

// A verdict gathers what is found about a draft.
type verdict struct {
	started   time.Time
	changes   []workspace.Change
	by        map[string]bool
	errors    []finding
	unchecked map[string]string // why, by path
}

// A task is the part of a draft that is in one language.
type task struct {
	language *language
	changed  []string        // also files that are deleted or moved away
	parsed   map[string]bool // those that a parser of ours accepts
	broken   []string        // those in which it has found a new error
	programs []installed
	// installed says that it is checked with the packages that the draft asks for.
	installed bool

	checker checker
	asked   []string
	after   report
	err     error // why there is no report
}

// Diagnose returns the errors that a draft adds. It returns nil for a draft of
// prose alone. It does not fail: what it could not check, also because ctx
// ended, is unchecked in the result.
func (c *Client) Diagnose(ctx context.Context, d *workspace.Draft) *proposal.Diagnostics {
	if !c.Settings.Diagnostics {
		return nil
	}
	r := &verdict{started: time.Now(), changes: c.wideChanges(d.Changes()), by: map[string]bool{}, unchecked: map[string]string{}}
	for _, manifest := range c.Unmet {
		r.skip(c.wide(manifest), "it asks for other packages than are installed, so the code is compiled with the old ones")
	}
	d, err := c.widen(d)
	if err != nil {
		r.skipAll(&task{changed: []string{r.changes[0].Path}}, err)
		return r.diagnostics(c.narrow)
	}
	r.checkEmbeds(d)
	languages := c.Settings.languages()
	var tasks []*task
	for _, t := range r.parse(d, languages) {
		if len(t.broken) > 0 { // a program would mostly add errors that follow from these
			for _, file := range t.changed {
				if !slices.Contains(t.broken, file) {
					r.skip(file, t.broken[0]+" must parse first")
				}
			}
			continue
		}
		t.programs = t.language.installedFor(c.Workspace.Root(), t.changed[0])
		if len(t.programs) == 0 {
			r.withoutProgram(t)
			continue
		}
		tasks = append(tasks, t)
	}
	if len(tasks) > 0 {
		if err := c.runPrograms(ctx, d, languages, tasks, r); err != nil {
			for _, t := range tasks {
				r.skipAll(t, err)
			}
		}
	}
	return r.diagnostics(c.narrow)
}

// parse checks the files whose format we know, and returns what is left for programs.
func (r *verdict) parse(d *workspace.Draft, languages []*language) []*task {
	var tasks []*task
	taskFor := func(l *language) *task {
		i := slices.IndexFunc(tasks, func(t *task) bool { return t.language == l })
		if i < 0 {
			i, tasks = len(tasks), append(tasks, &task{language: l, parsed: map[string]bool{}})
		}
		return tasks[i]
	}
	for _, change := range r.changes {
		if l := languageOf(languages, change.From); change.From != "" && l != nil {
			t := taskFor(l)
			t.changed = append(t.changed, change.From)
		}
		for _, file := range []string{change.From, change.Path} {
			if l := importerOf(d, languages, file); l != nil {
				t := taskFor(l)
				t.changed = append(t.changed, file)
			}
		}
		l := languageOf(languages, change.Path)
		if l == nil {
			r.parseAlone(change)
			continue
		}
		t := taskFor(l)
		t.changed = append(t.changed, change.Path)
		format := syntax.Of(change.Path, change.After.Text)
		if format == nil || !change.After.Exists {
			continue
		}
		err := r.parseAs(format, change)
		t.parsed[change.Path] = err == nil
		if _, broken := errors.AsType[*syntax.Error](err); broken {
			t.broken = append(t.broken, change.Path)
		}
	}
	return tasks
}

// importerOf returns the language whose code may import a data file and see its types, or nil.
func importerOf(d *workspace.Draft, languages []*language, file string) *language {
	i := slices.IndexFunc(languages, func(l *language) bool { return l.isData(file) })
	if i < 0 || languageOf(languages, file) != nil {
		return nil
	}
	for _, dir := range upwards(path.Dir(file)) {
		if config, _ := d.Lookup(path.Join(dir, "tsconfig.json")); config.Exists {
			return languages[i]
		}
	}
	return nil
}

// parseAs parses a changed file, and notes a new error.
func (r *verdict) parseAs(format *syntax.Format, change workspace.Change) error {
	err := format.Check(change.Before.Text, change.After.Text)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		r.by[format.Name] = true
		r.errors = append(r.errors, finding{path: change.Path, line: failure.Line, message: failure.Message})
	}
	return err
}

// parseAlone checks a file that belongs to no language with a program.
func (r *verdict) parseAlone(change workspace.Change) {
	content := change.After
	if !content.Exists {
		content = change.Before
	}
	format := syntax.Of(change.Path, content.Text)
	switch {
	case content.Binary():
	case format == nil && isProse(change.Path, content.Text):
	case format == nil:
		r.skip(change.Path, nothingChecks(change.Path))
	case change.After.Exists:
		err := r.parseAs(format, change)
		if errors.Is(err, syntax.ErrAlreadyBroken) || errors.Is(err, syntax.ErrTemplate) {
			r.unchecked[change.Path] = err.Error()
			return
		}
		r.by[format.Name] = true
	}
}

// nothingChecks is the reason for a file of no known language. Servers are chosen by extension, so only one that has it can get one.
func nothingChecks(file string) string {
	if path.Ext(file) == "" {
		return "nothing checks this kind of file"
	}
	return "nothing checks " + path.Ext(file) + " files; add a server for them under language-servers"
}

// withoutProgram settles a task for which nothing is installed, or nothing has to run.
func (r *verdict) withoutProgram(t *task) {
	for _, file := range t.changed {
		if t.language.isData(file) && !t.language.isConfig(file) { // parseAlone has judged it
			continue
		}
		if t.parsed[file] {
			r.by[syntax.Of(file, "").Name] = true
			continue
		}
		r.skip(file, t.language.install)
	}
}

// skipAll makes a task's files unchecked because of an error.
func (r *verdict) skipAll(t *task, err error) {
	why := err.Error()
	if errors.Is(err, context.Canceled) {
		why = "the job was cancelled first"
	}
	for _, file := range t.changed {
		r.skip(file, why)
	}
}

// skip keeps the first reason for each file.
func (r *verdict) skip(file, why string) { r.unchecked[file] = cmp.Or(r.unchecked[file], why) }

// add adds a report whose errors are all new.
func (r *verdict) add(found report) {
	r.errors = append(r.errors, found.findings...)
	for file, why := range found.skipped {
		r.skip(file, why)
	}
}

// judge adds what a program found, given what it found without the draft.
func (r *verdict) judge(t *task, c *comparison, before []finding) {
	r.by[t.checker.name] = true
	for file, why := range t.after.skipped {
		if slices.Contains(t.changed, file) {
			r.skip(file, why)
		}
	}
	added, kept := c.split(before, t.after.findings)
	for _, f := range added {
		if t.lacksDependency(f, before) {
			r.skip(f.path, "a dependency is not installed: "+f.message)
			continue
		}
		if why := t.after.doubts[f]; why != "" && slices.Contains(t.changed, f.path) {
			r.skip(f.path, fmt.Sprintf("%s, so this may be no error: line %d: %s", why, f.line, f.message))
			continue
		}
		r.errors = append(r.errors, f)
	}
	if t.checker.masks == nil {
		return
	}
	for _, file := range t.changed {
		if i := slices.IndexFunc(kept, func(f finding) bool { return t.checker.masks(f, file) }); i >= 0 {
			r.skip(file, fmt.Sprintf("an error that was already there can hide new ones: %s:%d: %s", kept[i].path, kept[i].line, kept[i].message))
		}
	}
}

// lacksDependency reports whether an error is no fault of the code: the import
// fails elsewhere already, or the draft adds it to a manifest. Nothing is downloaded.
func (t *task) lacksDependency(f finding, before []finding) bool {
	isRelative := strings.HasPrefix(moduleIn(f), ".")
	if t.checker.unresolved == nil || !t.checker.unresolved(f) || isRelative {
		return false
	}
	failedBefore := slices.ContainsFunc(before, func(old finding) bool { return old.message == f.message })
	isManifest := func(file string) bool { return t.language.isConfig(file) && !matchesName(tsConfigs, file) }
	return failedBefore || !t.installed && slices.ContainsFunc(t.changed, isManifest)
}

// diagnostics returns the verdict as a proposal stores it, with each path as name gives it.
func (r *verdict) diagnostics(name func(string) string) *proposal.Diagnostics {
	if len(r.by) == 0 && len(r.unchecked) == 0 {
		return nil
	}
	d := &proposal.Diagnostics{State: proposal.Clean, By: slices.Sorted(maps.Keys(r.by)), Started: r.started}
	for _, file := range slices.Sorted(maps.Keys(r.unchecked)) {
		d.State = proposal.NotChecked
		d.Unchecked = append(d.Unchecked, proposal.Unchecked{Path: name(file), Why: oneLine(r.unchecked[file])})
	}
	// Errors in changed files come first, as the likelier cause of the others.
	rank := map[string]int{}
	for _, change := range r.changes {
		rank[change.Path] = -1
	}
	slices.SortStableFunc(r.errors, func(a, b finding) int {
		return cmp.Or(rank[a.path]-rank[b.path], strings.Compare(a.path, b.path), a.line-b.line, a.column-b.column)
	})
	for _, f := range r.errors[:min(len(r.errors), maxErrors)] {
		d.State = proposal.HasErrors
		d.Errors = append(d.Errors, proposal.Problem{Path: name(f.path), Line: max(f.line, 1), Message: oneLine(f.message)})
	}
	d.Errors = slices.Compact(d.Errors)
	return d
}

// oneLine makes a program's words safe to show and to send.
func oneLine(message string) string { return prose.Line(secret.Scrub(message), maxMessage) }
