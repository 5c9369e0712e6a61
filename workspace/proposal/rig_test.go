package proposal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/workspace"
	"pillion/workspace/text"
)

type files = map[string]string

// rig is a workspace, a store and an editor's buffers.
type rig struct {
	t       testing.TB
	dir     string
	ws      *workspace.Workspace
	buffers *workspace.Buffers
	store   *Store
	applier Applier
}

func newRig(t testing.TB, content files) *rig {
	t.Helper()
	dir := testenv.TempDir(t)
	testenv.WriteFiles(t, dir, content)
	return openRig(t, dir, filepath.Join(t.TempDir(), "store"))
}

// openRig is another process's view of a folder and a store.
func openRig(t testing.TB, dir, store string) *rig {
	t.Helper()
	r := &rig{t: t, dir: dir, buffers: workspace.NewBuffers(), store: OpenStore(store), applier: Disk{}}
	var err error
	r.ws, err = workspace.Open(dir, workspace.Options{Buffers: r.buffers})
	r.must(err)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// gone, as a file's content, deletes it.
const gone = "<gone>"

// draft gives files new bytes, as a command would.
func (r *rig) draft(content files) *workspace.Draft {
	r.t.Helper()
	var changes []workspace.Change
	for path, data := range content {
		f, err := r.ws.Lookup(path)
		r.must(err)
		c := workspace.Change{Path: path, Before: f.Content}
		if !f.Exists {
			f.Mode = workspace.DefaultMode
		}
		if data != gone {
			c.After = workspace.NewContent([]byte(data), f.Mode)
		}
		changes = append(changes, c)
	}
	d := r.ws.NewDraft()
	r.must(d.Absorb(changes))
	return d
}

func (r *rig) create(d *workspace.Draft, m Meta) *Proposal {
	r.t.Helper()
	p, err := r.store.Create(d, m)
	r.must(err)
	return p
}

func (r *rig) propose(content files) *Proposal {
	r.t.Helper()
	return r.create(r.draft(content), Meta{Summary: "test"})
}

func (r *rig) accept(p *Proposal, hunks ...int) error {
	_, err := r.store.Accept(context.Background(), r.ws, p.ID, Choice{Hunks: hunks}, r.applier)
	return err
}

func (r *rig) undo(p *Proposal, hunks ...int) error {
	_, err := r.store.Undo(context.Background(), r.ws, p.ID, Choice{Hunks: hunks}, r.applier)
	return err
}

func (r *rig) reject(p *Proposal, hunks ...int) error {
	_, err := r.store.Reject(context.Background(), r.ws, p.ID, Choice{Hunks: hunks})
	return err
}

func (r *rig) status(p *Proposal) Status {
	r.t.Helper()
	p, err := r.store.Get(p.ID)
	r.must(err)
	return r.store.Status(r.ws, p)
}

// wantStates takes each hunk's initial, with "!" for a conflict: "a p! r".
func (r *rig) wantStates(p *Proposal, want string) {
	r.t.Helper()
	var states []string
	for _, h := range r.status(p).Hunks {
		states = append(states, string(h.State[:1])+map[bool]string{true: "!"}[h.Conflict])
	}
	if got := strings.Join(states, " "); got != want {
		r.t.Fatalf("states are %q, want %q", got, want)
	}
}

func (r *rig) write(path, content string) { testenv.WriteFiles(r.t, r.dir, files{path: content}) }

// typeIn leaves an unsaved buffer.
func (r *rig) typeIn(path, content string) {
	r.buffers.Set(workspace.Buffer{Path: filepath.Join(r.dir, path), Text: content, Dirty: true})
}

func (r *rig) wantText(path, want string) {
	r.t.Helper()
	if f, err := r.ws.Read(path); err != nil || f.Text != want {
		r.t.Fatalf("%s holds %q, %v; want %q", path, f.Text, err, want)
	}
}

// tree returns all that is on disk. An empty folder is a name with a final slash.
func (r *rig) tree() files {
	r.t.Helper()
	tree := files{}
	r.must(fs.WalkDir(os.DirFS(r.dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		delete(tree, filepath.ToSlash(filepath.Dir(path))+"/")
		if e.IsDir() {
			tree[path+"/"] = ""
			return nil
		}
		data, err := os.ReadFile(filepath.Join(r.dir, path))
		tree[path] = string(data)
		return err
	}))
	return tree
}

func (r *rig) wantTree(want files) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.tree()); diff != "" {
		r.t.Fatalf("files on disk (-want +got):\n%s", diff)
	}
}

// changed returns before with changes made.
func changed(before, changes files) files {
	after := maps.Clone(before)
	maps.Copy(after, changes)
	maps.DeleteFunc(after, func(_, data string) bool { return data == gone })
	return after
}

// editor applies text edits to buffers, and saves nothing.
type editor struct{ *rig }

func (e editor) Apply(_ context.Context, changes []FileOp) error {
	for _, c := range changes {
		s := c.Before
		for _, edit := range slices.Backward(text.Edits(c.Before, c.After)) {
			s = s[:edit.Start] + edit.New + s[edit.End:]
		}
		if s != c.After || c.DiskOnly || c.Kind == Move || c.Kind == Delete {
			return fmt.Errorf("cannot %s %s: edits give %q, and the merge %q", c.Kind, c.Path, s, c.After)
		}
		e.buffers.Set(workspace.Buffer{Path: c.Path, Text: s, Dirty: true})
	}
	return nil
}

// lines makes a text of one line for each character of s.
func lines(s string) string { return strings.Join(strings.Split(s, ""), "\n") + "\n" }

func wantError[E error](t testing.TB, err error) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %v, want a %T", err, e)
	}
	return e
}

func replace(d *workspace.Draft, path, old, replacement string) error {
	return d.Edit(path, func(s string) (string, error) { return strings.Replace(s, old, replacement, 1), nil })
}

func content(data string) workspace.Content { return workspace.NewContent(data, workspace.DefaultMode) }
