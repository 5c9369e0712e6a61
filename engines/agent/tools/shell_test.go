//go:build unix

package tools

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/agent/policy"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

type shellRig struct {
	*testing.T
	root    string
	draft   *workspace.Draft
	options ShellOptions
	answer  policy.Answer
	events  []string // questions and reviews, in order
}

func newShellRig(t *testing.T, mechanism shadow.Mechanism) *shellRig {
	r := &shellRig{T: t, root: testenv.TempDir(t), answer: policy.AllowOnce}
	home, _ := testenv.Environ(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
	t.Setenv("VENDOR_API_KEY", "made-up-456")
	t.Setenv("HARMLESS", "visible")
	testenv.WriteFiles(t, r.root, map[string]string{
		"in": "a\na\n", "out": "precious\n", ".env": "TOKEN=made-up-123\n", ".gitignore": "node_modules/\n",
	})
	ws, err := workspace.Open(r.root, workspace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r.draft = ws.NewDraft()
	sh := shell.New(shadow.New(ws, filepath.Join(home, "shadows"), mechanism), shadow.Options{Env: shell.Unattended()}, "")
	t.Cleanup(sh.Close)
	r.options = ShellOptions{
		Shell:  sh,
		Limits: shell.Limits{Timeout: time.Minute, MaxOutput: 2000},
		BeforeLive: func(context.Context) error {
			r.events = append(r.events, "review")
			return nil
		},
	}
	return r
}

func (r *shellRig) tools() []Tool {
	return Shell(r.draft, policy.NewGate(policy.Auto, func(_ context.Context, q policy.Question) (policy.Answer, error) {
		r.events = append(r.events, q.Title)
		return r.answer, nil
	}, nil), r.options)
}

func (r *shellRig) call(command string, live bool) (Result, error) {
	args, _ := json.Marshal(map[string]any{"command": command, "live": live})
	return r.tools()[0].Run(r.Context(), args)
}

// says runs a command and wants each phrase in what the model reads.
func (r *shellRig) says(command string, phrases ...string) string {
	r.Helper()
	res, err := r.call(command, false)
	if err != nil {
		r.Fatalf("%s: %v", command, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(res.Text, phrase) {
			r.Errorf("%s: no %q in\n%s", command, phrase, res.Text)
		}
	}
	return res.Text
}

func (r *shellRig) onDisk(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.root, name))
	return string(data)
}

func TestShellDefinitionsAreShort(t *testing.T) {
	tools := newShellRig(t, shadow.Auto).tools()
	if definitions, err := json.Marshal([]any{tools[0].Tool, tools[1].Tool}); err != nil || len(definitions) >= 900 {
		t.Errorf("%d bytes, %v", len(definitions), err)
	}
}

func TestUnsealedShellReadsPassAndWritesAreAskedAndDrafted(t *testing.T) {
	r := newShellRig(t, shadow.Mirror)
	if got := r.says("uniq in"); got != "a\n[exit 0]" || len(r.events) != 0 {
		t.Errorf("got %q after %q", got, r.events)
	}
	r.answer = policy.Deny
	if _, err := r.call("uniq in out", false); !errors.Is(err, policy.ErrDenied) || len(r.draft.Changes()) != 0 {
		t.Errorf("denied: %v, %v", err, r.draft.Changes())
	}
	r.answer = policy.AllowOnce
	r.says("uniq in out; exit 4", "[exit 4]", "now among your edits: out")
	if r.says("cat out") != "a\n[exit 0]" || r.onDisk("out") != "precious\n" {
		t.Errorf("the draft has %v and the disk %q", r.draft.Changes(), r.onDisk("out"))
	}
}

func TestUnsealedShellAsksBeforeFollowingALinkOutside(t *testing.T) {
	r, outside := newShellRig(t, shadow.Mirror), testenv.TempDir(t)
	testenv.WriteFiles(t, outside, map[string]string{"diary": "private\n"})
	if err := os.Symlink(filepath.Join(outside, "diary"), filepath.Join(r.root, "link")); err != nil {
		t.Fatal(err)
	}
	r.answer = policy.Deny
	if res, err := r.call("cat link", false); !errors.Is(err, policy.ErrDenied) {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

func TestUnsealedShellAsksBeforeRewritingAPrivateKey(t *testing.T) {
	r := newShellRig(t, shadow.Mirror)
	testenv.WriteFiles(t, r.root, map[string]string{"deploy": "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("Zm9v", 16) + "\n"})
	r.answer = policy.Deny
	if res, err := r.call("xxd dep*", false); !errors.Is(err, policy.ErrDenied) {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

func TestShellWithholdsSecrets(t *testing.T) {
	r := newShellRig(t, shadow.Auto)
	testenv.WriteFiles(t, r.root, map[string]string{"notes": "made-up-456 made-up-123\n"})
	r.options.MaxOutput = 0
	shadowed := r.says("cat .env notes; env", "HARMLESS=visible", "[redacted] [redacted]", "withheld as secret: .env")
	live, err := r.call("cat .env notes; env", true)
	if all := shadowed + live.Text; err != nil || strings.Contains(all, "made-up") || strings.Contains(all, "VENDOR_API_KEY") {
		t.Errorf("%v\n%s", err, all)
	}
}

func TestShellSaysWhatDidNotReallyHappen(t *testing.T) {
	r := newShellRig(t, shadow.Auto)
	if out, err := exec.Command(testenv.Need(t, "git"), "init", "-q", r.root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r.says("git add in", "Use live")
	r.says("git stash -q", "Use live")
	r.says("git commit -m x >/dev/null 2>&1; true", "Use live")
	r.says("mkdir -p node_modules/p && echo x > node_modules/p/i.js", "only in the copy", "node_modules/")
	if testenv.CanSeal() {
		r.says("echo x >> ~/.profile", "a home folder of its own")
	}
	r.says("ln -s in alias", "NOT kept: alias")
	if len(r.draft.Changes()) != 0 {
		t.Errorf("drafted %v", r.draft.Changes())
	}
}

func TestShellLimits(t *testing.T) {
	r := newShellRig(t, shadow.Auto)
	if got := r.says("seq 200000", "1\n2\n", "bytes left out]", "\n200000\n[exit 0]"); len(got) > 2100 {
		t.Errorf("%d bytes", len(got))
	}
	r.options.Timeout = 300 * time.Millisecond
	r.says("echo half > out; sleep 600", "timed out after", "thrown away")
	if len(r.draft.Changes()) != 0 {
		t.Errorf("drafted %v", r.draft.Changes())
	}
}

func TestLiveCommandsFollowTheReview(t *testing.T) {
	r := newShellRig(t, shadow.Auto)
	_, err := r.call("echo real > out", true)
	if err != nil || r.onDisk("out") != "real\n" || strings.Join(r.events, ", ") != "review, Run on your real files" {
		t.Errorf("got %v and %q after %q", err, r.onDisk("out"), r.events)
	}
	unreviewed := errors.New("edits are pending")
	r.options.BeforeLive = func(context.Context) error { return unreviewed }
	if _, err := r.call("rm out", true); !errors.Is(err, unreviewed) || r.onDisk("out") == "" {
		t.Errorf("got %v", err)
	}
}

func TestPlanningChangesNothing(t *testing.T) {
	r := newShellRig(t, shadow.Auto)
	r.options.ReadOnly = true
	r.says("rm out", "thrown away")
	if _, err := r.call("rm out", true); err == nil || r.onDisk("out") == "" || len(r.draft.Changes()) != 0 {
		t.Errorf("got %v and %v", err, r.draft.Changes())
	}
}

func TestNothingWaitsForAPerson(t *testing.T) {
	testenv.Need(t, "git")
	t.Setenv("GIT_ASKPASS", "sleep 600 #")
	t.Setenv("GIT_EDITOR", "sleep 600 #")
	r := newShellRig(t, shadow.Auto)
	r.says("echo url=https://example.invalid | git credential fill", "[exit 128]")
	r.says("git init -q /tmp/r$$ && git -C /tmp/r$$ config --edit; status=$?; rm -rf /tmp/r$$; exit $status", "editor 'false'")
	r.says("read -r line || echo no input", "no input")
}

func TestACommandInTheBackground(t *testing.T) {
	for _, mechanism := range []shadow.Mechanism{shadow.Auto, shadow.Mirror} {
		r := newShellRig(t, mechanism)
		tools := r.tools()
		call := func(tool Tool, args string) string {
			res, err := tool.Run(t.Context(), json.RawMessage(args))
			if err != nil {
				return err.Error()
			}
			return res.Text
		}
		if got := call(tools[1], `{}`); !strings.Contains(got, "no command has been started") {
			t.Error(got)
		}
		const script = "echo up; until grep -qs go in; do sleep 0.02; done; echo made > new; echo down; exit 3"
		output := call(tools[0], `{"background": true, "command": "`+script+`"}`)
		if err := r.draft.Edit("in", func(string) (string, error) { return "go\n", nil }); err != nil {
			t.Fatal(err)
		}
		for last := output; strings.Contains(last, "running in the background, id 1"); output += last {
			last = call(tools[1], `{"id": 1}`)
		}
		if strings.Count(output, "up\n") != 1 || !strings.Contains(output, "down\n") || !strings.Contains(output, "[exit 3]") {
			t.Errorf("%s: got %q", mechanism, output)
		}
		if !r.draft.Changed("new") {
			t.Errorf("%s: the draft has %v", mechanism, r.draft.Changes())
		}
	}
}

func TestAnInstallIsDroppedWithItsRejectedChange(t *testing.T) {
	r := newShellRig(t, shadow.Auto)
	if sealed, _ := r.options.Shell.Sealed(t.Context()); !sealed {
		t.Skip("no sealed shadow")
	}
	r.says(`npm() { mkdir -p node_modules/p; echo '{"dependencies": {"p": "2"}}' > package.json; }; npm install p`, "[exit 0]")
	r.says("ls node_modules", "p\n[exit 0]")
	r.draft.Reset()
	r.says("ls node_modules", "No such file")
}
