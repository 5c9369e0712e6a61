package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// user is someone with a new home folder and a workspace, who runs the real
// binary there.
type user struct {
	t    testing.TB
	bin  string
	home string
	dir  string // the workspace, and the current folder
	env  []string
}

func newUser(t testing.TB, files map[string]string) *user {
	t.Helper()
	u := &user{t: t, bin: testenv.Binary(t), dir: testenv.TempDir(t)}
	u.home, u.env = testenv.Environ(t)
	testenv.WriteFiles(t, u.dir, files)
	testenv.Plant(t, u.dir)
	return u
}

// configure writes the user's settings file.
func (u *user) configure(yaml string) {
	testenv.WriteFiles(u.t, u.home, map[string]string{".config/pillion/config.yml": yaml})
}

// model gives the user a scripted model, and further settings.
func (u *user) model(settings string, replies ...llmtest.Reply) *llmtest.Server {
	server := llmtest.New(u.t, replies...)
	u.configure(server.Config() + settings + "\n")
	return server
}

// other returns the user with another program in place of pillion.
func (u *user) other(program string) *user {
	other := *u
	other.bin = testenv.Need(u.t, program)
	return &other
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(u.bin, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

// outcome is a finished run of the binary.
type outcome struct {
	t              testing.TB
	stdout, stderr string
	code           int
}

func (u *user) run(args ...string) outcome { return u.pipe(nil, args...) }

func (u *user) pipe(stdin io.Reader, args ...string) outcome {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		u.t.Fatal(err)
	}
	testenv.WantNoPlanted(u.t, "the output", stdout.String()+stderr.String())
	testenv.WantNoPlanted(u.t, "stderr", stderr.String(), llmtest.Key)
	return outcome{u.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits checks the exit code, and that stderr has each of the phrases.
func (o outcome) exits(code int, phrases ...string) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit code %d, want %d\nstdout: %.2000s\nstderr: %.2000s", o.code, code, o.stdout, o.stderr)
	}
	wantIn(o.t, o.stderr, phrases...)
	return o
}

func (o outcome) ok(phrases ...string) outcome {
	o.t.Helper()
	return o.exits(0, phrases...)
}

// decode parses stdout into v.
func (o outcome) decode(v any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), v); err != nil {
		o.t.Fatalf("%v\nstdout: %.2000s", err, o.stdout)
	}
}

func wantIn(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%.3000s", phrase, text)
		}
	}
}

func wantNotIn(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in:\n%.3000s", phrase, text)
		}
	}
}

// tree returns every file under dir, but for .git and the planted one.
func tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == ".git" {
			return fs.SkipDir
		}
		if err != nil || !d.Type().IsRegular() || name == testenv.PlantedFile {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// wantTree checks the whole workspace.
func (u *user) wantTree(want map[string]string) {
	u.t.Helper()
	if diff := cmp.Diff(want, tree(u.t, u.dir)); diff != "" {
		u.t.Fatalf("the workspace (-want +got):\n%s", diff)
	}
}
