package chat

import (
	"strings"
	"testing"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/editors/testenv"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/workspace"
)

func TestWhichAnswersRewriteTheSelection(t *testing.T) {
	const (
		key       = "made-up-key-for-a-rewrite"
		setting   = "key = " + key + "\n"
		goFunc    = "func Add(a, b int) int {\n\treturn a + b\n}\n"
		pyFunc    = "def mean(xs):\n    return sum(xs) / len(xs)\n"
		jsFunc    = "export const twice = (n) => n * 2;\n"
		cFunc     = "static int *first(int *xs)\n{\n\treturn xs;\n}\n"
		longProse = "This line sets the key that the client sends. To turn that off you could write:\n"
	)
	secret.Remember(key)
	block := func(code string) string { return "```\n" + code + "\n```" }
	for name, c := range map[string]struct {
		selection, answer        string
		noTools, rewrites, fails bool
	}{
		"a short lead-in":        {selection: setting, answer: "Here it is:\n" + block("key = none"), rewrites: true},
		"an explanation":         {selection: setting, answer: longProse + block("key = none")},
		"one from a small model": {selection: setting, answer: longProse + block("key = none"), noTools: true, rewrites: true},
		"two blocks":             {selection: setting, answer: block("key = a") + "\n" + block("key = b")},
		"a hidden key":           {selection: setting, answer: block("KEY = " + secret.Redacted), fails: true},
		"a call":                 {selection: goFunc, answer: "Like this:\n" + block("sum := Add(1, 2)")},
		"a bare call":            {selection: goFunc, answer: block("fmt.Println(Add(a, b))"), noTools: true},
		"a call in a function":   {selection: goFunc, answer: "Sure:\n" + block("func main() {\n\ta, b := 1, 2\n\tprintln(Add(a, b))\n}")},
		"itself and a call":      {selection: pyFunc, answer: "Example:\n" + block(pyFunc+"\nprint(mean([1, 2]))"), noTools: true},
		"a call of an arrow":     {selection: jsFunc, answer: "Try:\n" + block("const n = twice(2);")},
		"a call in C":            {selection: cFunc, answer: "So:\n" + block("int *p = first(xs);")},
		"a quotation":            {selection: goFunc, answer: "It adds them:\n" + block("return a + b")},
		"something else":         {selection: goFunc, answer: "Run:\n" + block("go test ./...")},
		"a new body": {
			selection: pyFunc, answer: "Fixed:\n" + block("def mean(xs):\n    return sum(xs) / max(len(xs), 1)"), rewrites: true,
		},
		"a new name": {selection: goFunc, answer: "Done:\n" + block("func Sum(a, b int) int {\n\treturn a + b\n}"), rewrites: true},
	} {
		dir := testenv.TempDir(t)
		testenv.WriteFiles(t, dir, map[string]string{"f": c.selection})
		ws, err := workspace.Open(dir, workspace.Options{})
		if err != nil {
			t.Fatal(err)
		}
		draft := ws.NewDraft()
		file, err := draft.Read("f")
		if err != nil {
			t.Fatal(err)
		}
		env := &project.Env{Config: &config.Config{}}
		env.Config.BuiltinTools.Filesystem = true
		turn := &turn{
			Env: env, agent: described{info: llm.Info{Tools: !c.noTools}},
			args:     AskArgs{Place: project.Place{Path: "f", Lines: &project.Lines{First: 1, Last: strings.Count(c.selection, "\n")}}},
			edits:    edits{draft: draft, viewer: tools.NewViewer(draft)},
			rewrites: rewrites{selecting: true, files: []workspace.File{file}},
		}
		changed, err := turn.takeAnswer(c.answer, false)
		if (err != nil) != c.fails || changed != c.rewrites {
			t.Errorf("%s: got %v and the changes %v", name, err, draft.Changes())
		}
	}
}

// described is an agent that can only say what its model is.
type described struct {
	turnAgent
	info llm.Info
}

func (d described) Model() llm.Info { return d.info }

func TestWhatARequestIsOnItsFace(t *testing.T) {
	for want, prompts := range map[intent][]string{
		wantsEdit: {
			"In util.py, make mean return 0", "in util.py add a median", "Why does it crash? Fix it.", "Could you rename this?",
			"mean should round", "when xs is empty, return 0", "please give it a default",
			"It drops the last page. It has to round up.", "add shouldn't take duplicates",
		},
		wantsAnswer: {
			"how do I make this faster", "should mean round?", "give me an example of calling this", "summarize util.py",
			"make a list of its functions", "这是什么？", "Explain why we must return here", "show me the tests",
		},
		unclear: {"an example, please", "mean is slow", "让 mean 返回 0", "write a haiku", "show 25 items a page", "I need to learn Go"},
	} {
		for _, prompt := range prompts {
			if got := (&AskArgs{Prompt: prompt}).intent(); got != want {
				t.Errorf("%q: got %d, want %d", prompt, got, want)
			}
		}
	}
}
