package langserver

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

type files = map[string]string

// gone, as the content of a file in a draft, deletes it.
const gone = "\x00"

// A rig is a workspace with a pool.
type rig struct {
	testing.TB
	*Client
	root    string
	buffers *workspace.Buffers
}

func newRig(t testing.TB, content files, servers map[string]Server) *rig {
	t.Helper()
	return newRigIn(t, shadow.Mechanism(os.Getenv("PILLION_SHADOW")), content, servers)
}

func newRigIn(t testing.TB, mechanism shadow.Mechanism, content files, servers map[string]Server) *rig {
	t.Helper()
	r := &rig{TB: t, root: testenv.TempDir(t), buffers: workspace.NewBuffers()}
	testenv.WriteFiles(t, r.root, content)
	ws, err := workspace.Open(r.root, workspace.Options{Buffers: r.buffers})
	if err != nil {
		t.Fatal(err)
	}
	cache := testenv.TempDir(t)
	r.Client = &Client{
		Pool: NewPool(), Workspace: ws,
		Settings: Settings{Diagnostics: true, Timeout: 5 * time.Minute, Servers: servers},
		Open:     InShadow(shadow.New(ws, cache, mechanism), shadow.Options{Env: secret.Environ()}),
		Trust:    func(context.Context, string) error { return nil },
	}
	t.Cleanup(r.Pool.Close)
	return r
}

// draft returns a draft that gives files new contents. A name "a>b" moves a to b first.
func (r *rig) draft(edits files) *workspace.Draft {
	r.Helper()
	d := r.Workspace.NewDraft()
	for name, content := range edits {
		var err error
		if from, to, moved := strings.Cut(name, ">"); moved {
			name, err = to, d.Move(from, to)
		}
		now, _ := d.Lookup(name)
		switch {
		case err != nil || content == "":
		case content == gone:
			err = d.Delete(name)
		default:
			err = d.Absorb([]workspace.Change{{Path: name, Before: now.Content, After: workspace.NewContent(content, 0o644)}})
		}
		if err != nil {
			r.Fatal(err)
		}
	}
	return d
}

func (r *rig) diagnose(edits files) *proposal.Diagnostics {
	return r.Diagnose(r.Context(), r.draft(edits))
}

// brief gives a verdict as "clean", or as its places: "a.go:3 b.go:7 ?c.go".
func brief(d *proposal.Diagnostics) string {
	if d == nil {
		return "none"
	}
	var parts []string
	for _, e := range d.Errors {
		place := fmt.Sprintf("%s:%d", e.Path, e.Line)
		if len(parts) == 0 || parts[len(parts)-1] != place {
			parts = append(parts, place)
		}
	}
	for _, u := range d.Unchecked {
		parts = append(parts, "?"+u.Path)
	}
	if len(parts) == 0 {
		return string(d.State)
	}
	return strings.Join(parts, " ")
}

func (r *rig) want(name string, edits files, want string) *proposal.Diagnostics {
	r.Helper()
	start := time.Now()
	d := r.diagnose(edits)
	r.Log(name, time.Since(start))
	if got := brief(d); got != want {
		r.Errorf("%s: got %q, want %q\n%+v", name, got, want, d)
	}
	return d
}

// serverSignatures is Signatures for one line, without its time limit.
func (r *rig) serverSignatures(d *workspace.Draft, file string, line int) (found []string) {
	r.Helper()
	err := r.withServer(r.Context(), d, file, func(ctx context.Context, s *server) error {
		found = s.signatures(ctx, file, line, line)
		return nil
	})
	if err != nil {
		r.Fatal(err)
	}
	return found
}
