//go:build unix

package commands

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/llm/llmtest"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// shadowHost answers every question alike, and shows nothing.
type shadowHost struct {
	answer policy.Answer
	asked  []string
}

func (*shadowHost) Emit(event.Event) {}
func (h *shadowHost) Ask(_ context.Context, q job.Question) (job.Reply, error) {
	h.asked = append(h.asked, q.Detail)
	return job.Reply{Answer: h.answer}, nil
}

// atHome gives the process a new home folder with these settings.
func atHome(t *testing.T, settings string, more ...string) {
	home, env := testenv.Environ(t)
	for _, entry := range append(env, more...) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	testenv.WriteFiles(t, home, map[string]string{".config/pillion/config.yml": settings})
}

func shadowEnv(t *testing.T, root string, buffers *workspace.Buffers, host job.Host) *project.Env {
	t.Helper()
	cfg, err := config.Load(root)
	if err != nil {
		t.Fatal(err)
	}
	e, err := project.NewService(buffers).Env(root, cfg, host)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestTestsRunOnAnUnsavedBuffer(t *testing.T) {
	const (
		goTest = "go test -vet=off ./..."
		code   = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
		// The test exists only in the editor.
		typed = "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n" +
			"\tif Add(2, 3) != 5 {\n\t\tt.Fatal(\"typed, not saved\")\n\t}\n}\n"
	)
	replace := func(from, to string) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("fs_replace", map[string]any{"path": "calc.go", "old_text": from, "new_text": to}))
	}
	for _, mechanism := range []string{"auto", "mirror"} {
		t.Run(mechanism, func(t *testing.T) {
			root, buffers := testenv.TempDir(t), workspace.NewBuffers()
			files := map[string]string{"go.mod": "module calc\n\ngo 1.22\n", "calc.go": code, "calc_test.go": "package calc\n"}
			testenv.WriteFiles(t, root, files)
			buffers.Set(workspace.Buffer{Path: filepath.Join(root, "calc_test.go"), Text: typed, Dirty: true})
			model := llmtest.New(t, replace("a + b", "b - a"), llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": goTest})),
				replace("b - a", "b + a"), llmtest.Text("Swapped them."))
			atHome(t, model.Config()+"builtin-tools: {shell-timeout: 10m}\ncheck: "+goTest+"\nshadow: "+mechanism+"\n", testenv.GoEnv(t)...)
			host := &shadowHost{answer: policy.AllowOnce}

			result, err := chat.Ask(t.Context(), shadowEnv(t, root, buffers, host), chat.AskArgs{Prompt: "swap the operands"})
			if err != nil || result.Proposal == nil {
				t.Fatalf("got %+v, %v", result, err)
			}
			questions := 2 // without a seal: the command, and trust in the check
			if testenv.CanSeal() && mechanism == "auto" {
				questions = 0
			}
			if seen := model.Requests()[2].Body; !strings.Contains(seen, "typed, not saved") || len(host.asked) != questions {
				t.Errorf("asked %q, and the model saw %s", host.asked, seen)
			}
			if p := result.Proposal; p.Check.Outcome != proposal.Passed || strings.Contains(p.Check.Output, "no tests") || len(p.Files) != 1 {
				t.Errorf("got %+v with %+v", p, p.Check)
			}
			for name, want := range files {
				if got, _ := os.ReadFile(filepath.Join(root, name)); string(got) != want {
					t.Errorf("%s is now %q", name, got)
				}
			}
		})
	}
}

func TestTrustIsForOneTextInOneWorkspace(t *testing.T) {
	atHome(t, "review-mode: never\n")
	first, second := testenv.TempDir(t), testenv.TempDir(t)
	for i, step := range []struct {
		root, check string
		answer      policy.Answer
		asks        bool
		want        proposal.Outcome
	}{
		{first, "echo one", policy.Deny, true, proposal.NotRun},
		{first, "echo one", policy.AllowOnce, true, proposal.Passed},
		{first, "echo one", policy.AllowAlways, true, proposal.Passed},
		{first, "echo one", policy.Deny, false, proposal.Passed},
		{first, "echo one two", policy.Deny, true, proposal.NotRun},
		{second, "echo one", policy.Deny, true, proposal.NotRun},
	} {
		testenv.WriteFiles(t, step.root, map[string]string{config.ProjectFile: "check: " + step.check + "\n"})
		host := &shadowHost{answer: step.answer}
		e := shadowEnv(t, step.root, nil, host)
		check, err := e.RunCheck(t.Context(), e.Workspace.NewDraft())
		if step.answer == policy.AllowOnce { // which lasts for the job
			check, err = e.RunCheck(t.Context(), e.Workspace.NewDraft())
		}
		if err != nil || check.Outcome != step.want || (strings.Join(host.asked, "") == step.check) != step.asks {
			t.Errorf("step %d: got %+v, %v after asking %q", i, check, err, host.asked)
		}
	}
}

// Later releases must honour this file, under this name.
func TestTrustInFormat1IsHonoured(t *testing.T) {
	atHome(t, "")
	e := shadowEnv(t, "/", nil, &shadowHost{})
	testenv.WriteFiles(t, e.Dirs.Data, map[string]string{
		"trusted/c189aed2b2b5ccd694ff4b765602c245.json": `{"format":1,"root":"/","command":"make test","since":"2027-01-04T12:00:00Z"}`,
	})
	if !e.Trusts("make test") || e.Trusts("make") {
		t.Error("the stored trust was misread")
	}
}

func TestAProjectsActionNeedsTrustAndGetsNoKeys(t *testing.T) {
	atHome(t, "review-mode: never\n", "VENDOR_API_KEY=made-up-123")
	host := &shadowHost{answer: policy.Deny}
	e := shadowEnv(t, testenv.TempDir(t), nil, host)
	args := StageArgs{Command: `echo "${#VENDOR_API_KEY}"`, FromProject: true}
	if result, err := Stage(t.Context(), e, args); !errors.Is(err, project.ErrUntrusted) {
		t.Errorf("got %+v, %v", result, err)
	}
	host.answer = policy.AllowOnce
	for fromProject, want := range map[bool]string{true: "0\n", false: "11\n"} {
		args.FromProject = fromProject
		if result, err := Stage(t.Context(), e, args); err != nil || result.Output != want {
			t.Errorf("from the project = %v: got %+v, %v", fromProject, result, err)
		}
	}
}

func TestCheckOutcomes(t *testing.T) {
	for settings, want := range map[string]struct {
		outcome proposal.Outcome
		end     string
	}{
		"check: seq 100000; exit 2":               {proposal.Failed, "\n100000"},
		"check: (echo bad; false) | tail -1":      {proposal.Failed, "bad"},
		"check: |\n  echo one; false\n  echo two": {proposal.Failed, "one"},
		"check: cat .env":                         {proposal.Failed, "allow-secrets: .env]"},
		"check: sleep 600\ncheck-timeout: 200ms":  {proposal.TimedOut, ""},
	} {
		atHome(t, settings+"\n")
		root := testenv.TempDir(t)
		testenv.WriteFiles(t, root, map[string]string{".env": "TOKEN=made-up-123\n"})
		e := shadowEnv(t, root, nil, &shadowHost{})
		check, err := e.RunCheck(t.Context(), e.Workspace.NewDraft())
		if err != nil || check.Outcome != want.outcome || !strings.HasSuffix(check.Output, want.end) || len(check.Output) > 6000 {
			t.Errorf("%s: got %+v, %v", settings, check, err)
		}
	}
}
