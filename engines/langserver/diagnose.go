package langserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"pillion/workspace"
)

// A baseline is what one program found without any draft. It serves later drafts
// for as long as the user changes nothing.
type baseline struct {
	tree    *tree
	program string
	byFile  map[string][]finding // has an entry for each file that was asked about
	// topLevel says that it has the errors of the whole project at the workspace's root.
	topLevel bool
}

// runPrograms has each task's program check the draft, and adds the outcomes to r.
// An error applies to all of the tasks.
func (c *Client) runPrograms(ctx context.Context, d *workspace.Draft, languages []*language, tasks []*task, r *verdict) error {
	if c.Busy != nil {
		c.Busy()
	}
	c.Pool.interruptWarming()
	ctx, v, err := c.enter(ctx, languages)
	if err != nil {
		return err
	}
	defer v.leave()
	before, err := v.treeBefore(r.changes)
	if err != nil {
		return err
	}
	drafted := v // the visit that has the draft
	if c.OpenInstalled != nil {
		once := *c
		once.Pool, once.Open = NewPool(), c.OpenInstalled
		defer once.Pool.Close()
		ctx, drafted, err = once.enter(ctx, languages)
		if err != nil {
			return err
		}
		defer drafted.leave()
	}
	after, err := drafted.show(ctx, d)
	if err != nil {
		return err
	}

	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool {
		noCode := !slices.ContainsFunc(t.changed, t.language.isSource) && len(after.sources(t.language)) == 0
		if noCode {
			r.withoutProgram(t)
		}
		onlyData := !slices.ContainsFunc(t.changed, t.language.owns)
		return noCode || onlyData && len(v.imports.dependents(before, after, t.language, t.changed)) == 0
	})
	for _, t := range tasks {
		t.installed = c.OpenInstalled != nil
		t.checker, t.err = drafted.choose(ctx, t.language, t.programs)
		if t.err == nil {
			t.asked = v.filesToAsk(t, before, after)
		}
	}
	drafted.checkDraft(ctx, tasks)

	compare := newComparison(before, after, r.changes)
	for _, t := range tasks {
		if t.err == nil {
			r.add(drafted.checkTSConfigs(ctx, t, compare))
		}
	}
	if err := v.fillBaselines(ctx, tasks, compare); err != nil {
		return err
	}
	for _, t := range tasks {
		if t.err != nil {
			r.skipAll(t, t.err)
			continue
		}
		r.judge(t, compare, v.baselineOf(t.language, t.checker, before).findings())
	}
	return nil
}

// checkDraft asks each task's program about the draft. A server whose answer is outdated is replaced, once.
func (v *visit) checkDraft(ctx context.Context, tasks []*task) {
	check := func(t *task) (err error) {
		t.after, err = t.checker.check(ctx, t.asked)
		return err
	}
	sideBySide(tasks, check)

	outdated := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !t.after.outdated })
	for _, t := range outdated {
		v.servers[t.language.name].stop()
		t.checker, t.err = v.choose(ctx, t.language, []installed{t.checker.installed})
	}
	sideBySide(outdated, check)
}

// sideBySide runs work for each task that has not failed, and notes its error.
func sideBySide(tasks []*task, work func(*task) error) {
	var group sync.WaitGroup
	for _, t := range tasks {
		if t.err != nil {
			continue
		}
		group.Go(func() {
			if err := work(t); err != nil {
				t.err = fmt.Errorf("%s: %w", t.checker.name, err)
			}
		})
	}
	group.Wait()
}

// treeBefore returns the tree that the changes started from. That is the workspace,
// unless the user has since typed in a changed file, or accepted a part of the changes.
func (v *visit) treeBefore(changes []workspace.Change) (*tree, error) {
	was := map[string]workspace.Content{}
	for _, change := range changes {
		was[change.Path] = workspace.Content{}
	}
	for _, change := range changes {
		was[cmp.Or(change.From, change.Path)] = change.Before
	}
	d := v.client.Workspace.NewDraft()
	var back []workspace.Change
	for file, content := range was {
		now, err := d.Lookup(file)
		if err != nil {
			return nil, err
		}
		back = append(back, workspace.Change{Path: file, Before: now.Content, After: content})
	}
	if err := d.Absorb(back); err != nil {
		return nil, err
	}
	return v.disk.with(d, v.languages)
}

// filesToAsk returns the changed files and, unless the program finds them itself, their dependents.
func (v *visit) filesToAsk(t *task, before, after *tree) []string {
	if t.checker.wholeProject {
		return t.changed
	}
	files := slices.DeleteFunc(slices.Clone(t.changed), func(file string) bool { return !t.language.isSource(file) || !after.has(file) })
	if t.checker.syntaxOnly {
		return files
	}
	for _, file := range v.imports.dependents(before, after, t.language, t.changed) {
		if !slices.Contains(t.changed, file) {
			files = append(files, file)
		}
	}
	return files
}

// baselineOf returns what a program is known to find in a tree.
func (v *visit) baselineOf(l *language, c checker, before *tree) *baseline {
	b := v.baselines[l.name]
	if b == nil || b.program != c.commandLine() || !before.equal(b.tree) {
		b = &baseline{tree: before, program: c.commandLine(), byFile: map[string][]finding{}}
		v.baselines[l.name] = b
	}
	return b
}

func (b *baseline) findings() []finding {
	var all []finding
	for _, findings := range b.byFile {
		all = append(all, findings...)
	}
	return all
}

// fillBaselines asks about the files without the draft, as far as the errors with it call for.
// A draft without any error costs nothing here.
func (v *visit) fillBaselines(ctx context.Context, tasks []*task, c *comparison) error {
	var due []*task
	baselines := map[*task]*baseline{}
	for _, t := range tasks {
		if t.err != nil || len(t.after.findings) == 0 {
			continue
		}
		baselines[t] = v.baselineOf(t.language, t.checker, c.before)
		t.asked = v.missingFrom(baselines[t], t, c)
		if len(t.asked) > 0 {
			due = append(due, t)
		}
	}
	if len(due) == 0 {
		return nil
	}
	if err := v.sync(ctx, c.before); err != nil {
		return err
	}
	for _, t := range due {
		if s := v.servers[t.language.name]; s != nil && s.server.lags {
			s.stop() // or it might repeat the draft's errors, which would then pass for old ones
		}
		// A change of config files has ended the server too.
		t.checker, t.err = v.choose(ctx, t.language, []installed{t.checker.installed})
	}
	sideBySide(due, func(t *task) error {
		found, err := t.checker.check(ctx, t.asked)
		if err == nil {
			baselines[t].add(t.asked, found)
		}
		return err
	})
	return nil
}

// missingFrom returns the files whose old errors are needed and not yet known.
func (v *visit) missingFrom(b *baseline, t *task, c *comparison) []string {
	if b.topLevel && t.after.topLevel {
		return nil
	}
	if added, _ := c.split(b.findings(), t.after.findings); len(added) == 0 {
		return nil
	}
	needed := slices.Clone(t.changed) // broken code may have moved out of them
	for _, f := range t.after.findings {
		needed = append(needed, c.oldPath(f.path))
		if t.checker.unresolved != nil && t.checker.unresolved(f) && !t.checker.wholeProject {
			needed = append(needed, v.imports.fellowImporters(c.before, t.language, f)...)
		}
	}
	slices.Sort(needed)
	needed = slices.DeleteFunc(slices.Compact(needed), func(file string) bool {
		return !t.checker.wholeProject && (!t.language.isSource(file) || !c.before.has(file))
	})
	unknown := slices.DeleteFunc(slices.Clone(needed), func(file string) bool {
		_, known := b.byFile[file]
		return known
	})
	if t.checker.wholeProject && len(unknown) > 0 {
		return needed // they say which projects to check
	}
	return unknown
}

// add notes a program's answer, which may cover more files than it was asked about.
func (b *baseline) add(asked []string, r report) {
	b.topLevel = b.topLevel || r.topLevel
	for _, file := range asked {
		b.byFile[file] = nil
	}
	for _, f := range r.findings {
		b.byFile[f.path] = nil
	}
	for _, f := range r.findings {
		b.byFile[f.path] = append(b.byFile[f.path], f)
	}
}
