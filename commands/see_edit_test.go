package commands

import (
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision"

	vt "pillion/engines/vision/visiontest"
	"pillion/workspace/proposal"
)

// pictured returns a workspace with files, two pictures and a scripted provider.
func pictured(t *testing.T, files map[string]string, replies ...llmtest.Reply) *project.Env {
	root, png := testenv.TempDir(t), string(vt.PNG(vt.Filled(8, 8, color.White)))
	files["docs/my shot.png"], files["public/logo.png"] = png, png
	testenv.WriteFiles(t, root, files)
	cfg := config.Default()
	cfg.Vision = vision.Settings{Provider: vision.Local}
	if len(replies) > 0 {
		cfg.Vision = vision.Settings{Provider: "eye",
			Providers: map[string]vision.Slot{"eye": {BaseURL: llmtest.New(t, replies...).URL, Model: "m"}}}
	}
	// A failure must not move on to the keys or agents of whoever runs the tests.
	for _, name := range []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "ANTHROPIC_API_KEY", "PATH"} {
		t.Setenv(name, "")
	}
	service := project.NewService(nil)
	service.Dirs, service.Proposals = config.Paths{}, proposal.OpenStore(t.TempDir())
	cfg.Cooldown = false
	e, err := service.Env(root, cfg, job.HostFunc(func(event.Event) {}))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// accepted checks that a file is untouched until the proposal is accepted, and
// returns it after.
func accepted(t *testing.T, e *project.Env, r *ImageEditResult, name, before string) string {
	t.Helper()
	path := filepath.Join(e.Workspace.Root(), name)
	if now, _ := os.ReadFile(path); string(now) != before {
		t.Fatalf("before the accept the file is %q", now)
	}
	if _, err := e.Proposals.Accept(t.Context(), e.Workspace, r.Proposal.ID, proposal.Choice{}, proposal.Disk{}); err != nil {
		t.Fatal(err)
	}
	after, _ := os.ReadFile(path)
	return string(after)
}

func TestInsertImageText(t *testing.T) {
	answer := llmtest.Text(strings.Replace(vt.Answer, `Sign in\nEmail`, `Sign\u0000 in\r\n  Email\n`, 1))
	for _, c := range []struct {
		before  string
		line    int
		comment *proposal.Comment
		want    string
	}{
		{"a\nb\n", 1, nil, "a\nSign in\n  Email\nb\n"},
		{"\ufeffa\r\nb", 2, nil, "\ufeffa\r\nb\r\nSign in\r\n  Email"},
		{"", 0, nil, "Sign in\n  Email\n"},
		{"a\n# pillion: text\nb\n", 2, &proposal.Comment{Path: "docs/a.txt", Line: 2, Text: "# pillion: text"}, "a\nSign in\n  Email\nb\n"},
	} {
		e := pictured(t, map[string]string{"docs/a.txt": c.before}, answer)
		r, err := InsertImageText(t.Context(), e, ImageTextArgs{Image: "my shot.png", Path: "docs/a.txt", Line: c.line, Comment: c.comment})
		if err != nil {
			t.Fatal(err)
		}
		if got := accepted(t, e, r, "docs/a.txt", c.before); got != c.want {
			t.Errorf("%q became %q, want %q", c.before, got, c.want)
		}
	}
}

func TestAltTextKeepsWhatWasTypedMeanwhile(t *testing.T) {
	const page = "# T\n\n![](my%20shot.png?raw=1) <img src=\"/logo.png\">\n"
	for column, want := range map[int]string{
		0:  "![A login form.](my%20shot.png?raw=1) <img src=\"/logo.png\">\n",
		30: "![](my%20shot.png?raw=1) <img src=\"/logo.png\" alt=\"A login form.\">\n",
	} {
		root := make(chan string, 1)
		e := pictured(t, map[string]string{"docs/a.md": page}, llmtest.Func(func(llmtest.Request) llmtest.Reply {
			testenv.WriteFiles(t, <-root, map[string]string{"docs/a.md": "typed\n" + page})
			return llmtest.Text(vt.Answer)
		}))
		root <- e.Workspace.Root()
		r, err := WriteAltText(t.Context(), e, AltTextArgs{Path: "docs/a.md", Line: 3, Column: column})
		if err != nil {
			t.Fatal(err)
		}
		if got := accepted(t, e, r, "docs/a.md", "typed\n"+page); got != "typed\n# T\n\n"+want {
			t.Errorf("got %q", got)
		}
	}
}

func TestImageEditsProposeNothingEmptyOrInvented(t *testing.T) {
	e := pictured(t, map[string]string{"a.md": "![](logo.png)\n![](gone.png)\ntext\n"})
	alt := func(line int) error {
		_, err := WriteAltText(t.Context(), e, AltTextArgs{Path: "a.md", Line: line})
		return err
	}
	_, noText := InsertImageText(t.Context(), e, ImageTextArgs{Image: "logo.png", Path: "a.md", Line: 1})
	for want, err := range map[string]error{
		"takes a model that sees": alt(1), "gone.png": alt(2), "no Markdown image": alt(3), "no line 9": alt(9),
		"tesseract is not on PATH": noText,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
