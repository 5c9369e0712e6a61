package lsp_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/lsp"
	"pillion/lsp/lsptest"
)

type (
	object = lsptest.Object
	files  = map[string]string
)

// A world is a user's home, workspace and model server. The process takes on
// its environment, so that a server can run in-process.
type world struct {
	t          testing.TB
	home, root string
	env        []string
	model      *llmtest.Server
}

func newWorld(t testing.TB, tree files, replies ...llmtest.Reply) *world {
	t.Helper()
	w := &world{t: t, root: testenv.TempDir(t), model: llmtest.New(t, replies...)}
	w.home, w.env = testenv.Environ(t)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" && !strings.HasPrefix(name, "PILLION_CORPUS") && name != "PILLION_TEST_STRICT" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	w.setenv(w.env...)
	testenv.WriteFiles(t, w.root, tree)
	testenv.Plant(t, w.root)
	w.configure("")
	return w
}

func (w *world) setenv(entries ...string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		w.t.Setenv(name, value)
	}
	w.env = append(w.env, entries...)
}

func (w *world) configFile() string { return filepath.Join(w.home, ".config", "pillion", "config.yml") }

// configure saves the model's settings and more, by renaming as editors do.
func (w *world) configure(more string) {
	w.t.Helper()
	dir := filepath.Dir(w.configFile())
	testenv.WriteFiles(w.t, dir, files{"new": w.model.Config() + more})
	if err := os.Rename(filepath.Join(dir, "new"), w.configFile()); err != nil {
		w.t.Fatal(err)
	}
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// serve runs a server in-process until the test ends, and fails the test if it logs an error.
func (w *world) serve() (stream pipes, done <-chan error) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	result, ended := make(chan error, 1), make(chan struct{})
	log := slog.New(slog.NewTextHandler(failer{w.t}, &slog.HandlerOptions{Level: slog.LevelError}))
	go func() {
		defer close(ended)
		result <- lsp.Serve(context.Background(), serverIn, serverOut, lsp.Options{Version: "test", Log: log})
		serverOut.Close()
		serverIn.Close()
	}()
	w.t.Cleanup(func() {
		clientOut.Close()
		<-ended
	})
	return pipes{clientIn, clientOut}, result
}

type failer struct{ t testing.TB }

func (f failer) Write(p []byte) (int, error) {
	f.t.Errorf("the server logged: %s", p)
	return len(p), nil
}

// edit starts an editor on an in-process server.
func (w *world) edit(profile lsptest.Profile, open ...string) *lsptest.Editor {
	w.t.Helper()
	return w.editWith(profile, lsptest.Options{}, open...)
}

func (w *world) editWith(profile lsptest.Profile, options lsptest.Options, open ...string) *lsptest.Editor {
	w.t.Helper()
	if options.Folders == nil {
		options.Folders = []string{w.root}
	}
	stream, _ := w.serve()
	e := lsptest.Start(w.t, profile, stream, options)
	for _, path := range open {
		e.Open(path)
	}
	return e
}

// pillion returns a command line of the real binary.
func (w *world) pillion(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(w.t), args...)
	cmd.Dir, cmd.Env = w.root, w.env
	return cmd
}

func (w *world) uri(path string) string { return lsptest.URI(filepath.Join(w.root, path)) }

// wantTree checks every file of the workspace on disk.
func (w *world) wantTree(want files) {
	w.t.Helper()
	got := files{}
	err := fs.WalkDir(os.DirFS(w.root), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && path != testenv.PlantedFile {
			got[path] = read(w.t, filepath.Join(w.root, path))
		}
		return err
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		w.t.Fatalf("the files on disk (-want +got): %v\n%s", err, diff)
	}
}

// awaitDirty waits until the sidecars have published some number of unsaved files.
func (w *world) awaitDirty(e *lsptest.Editor, n int) {
	w.t.Helper()
	e.Await(fmt.Sprint(n, " published unsaved files"), func() bool {
		lists, _ := filepath.Glob(filepath.Join(w.home, ".local", "share", "pillion", "proposals", "dirty", "*.json"))
		published := 0
		for _, list := range lists {
			data, _ := os.ReadFile(list)
			published += strings.Count(string(data), w.root)
		}
		return published == n
	})
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func eachEditor(t *testing.T, test func(*testing.T, lsptest.Profile)) {
	for _, profile := range lsptest.Profiles() {
		t.Run(profile.Name, func(t *testing.T) { test(t, profile) })
	}
}

func replace(path, old, text string) llm.Call {
	return llmtest.Call("fs_replace", object{"path": path, "old_text": old, "new_text": text, "final": "Edit " + path})
}

func patch(body string) llm.Call {
	return llmtest.Call("fs_apply_patch", object{"patch": "*** Begin Patch\n" + body + "*** End Patch\n", "final": "Patch"})
}

// propose has the model make some calls, and returns their proposal's id.
func (w *world) propose(e *lsptest.Editor, calls ...llm.Call) string {
	w.t.Helper()
	w.model.Add(llmtest.Calls(calls...))
	job := e.Done(e.Do("pillion.ask", "change it"))
	if job.Proposal == "" {
		w.t.Fatalf("no proposal: %+v", job)
	}
	return job.Proposal
}

func wantIn(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// refused runs a command that must be refused, and checks why.
func refused(t testing.TB, e *lsptest.Editor, why, command string, arguments ...any) {
	t.Helper()
	if _, err := e.Try(command, arguments...); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("%s %v: got %v, want a refusal with %q", command, arguments, err, why)
	}
}

// failed waits for a job to fail, and checks why.
func failed(t testing.TB, e *lsptest.Editor, id string, why ...string) lsptest.Job {
	t.Helper()
	job := e.Ended(id)
	if job.State != "failed" {
		t.Fatalf("the job is %s: %s", job.State, job.Message)
	}
	wantIn(t, job.Error, why...)
	return job
}

// gap keeps two changes far enough apart to be two hunks.
const gap = "\n\n// 1\n// 2\n// 3\n// 4\n// 5\n// 6\n// 7\n\n"
