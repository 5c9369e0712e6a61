package cli

import (
	"strings"
	"testing"

	"pillion/commands/chat"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

const (
	meanBefore = "def mean(xs):\n    \"\"\"The average.\"\"\"\n    return sum(xs) / len(xs)\n"
	meanAfter  = "def mean(xs):\n    \"\"\"The average.\"\"\"\n    return sum(xs) / len(xs) if xs else 0\n"
	meanReply  = "```python\ndef mean(xs):\n    return sum(xs) / len(xs)  if xs else 0\n```"
	belowMean  = "\n\ndef last(xs):\n    return xs[-1]\n"
	meanPrompt = "In util.py, make mean return 0 for an empty list"
)

// smallModel gives the user a scripted model that takes no tools.
func (u *user) smallModel(replies ...llmtest.Reply) *llmtest.Server {
	server := llmtest.New(u.t, replies...)
	u.configure(strings.Replace(server.Config(), "{endpoint:", "{tools: false, endpoint:", 1))
	return server
}

func TestASmallModelEditsTheFileThatIsNamed(t *testing.T) {
	echo := "```python\n" + meanBefore + "```"
	for name, replies := range map[string][]llmtest.Reply{
		"a function": {llmtest.Text(meanReply)},
		"tags and numbers": {llmtest.Text(
			"<file path=\"util.py\">\n1\tdef mean(xs):\n2\t    return sum(xs) / len(xs) if xs else 0\n</file>")},
		"before, after and an example": {llmtest.Text(
			"It was:\n" + echo + "\nNow:\n" + meanReply + "\nTry:\n```python\nprint(mean([]))\n```\n```bash\npython util.py\n```")},
		"a diff":              {llmtest.Text("```diff\n-    return sum(xs) / len(xs)\n+    return sum(xs) / len(xs) if xs else 0\n```")},
		"no fence":            {llmtest.Text("Sure! Here it is:\n\n" + meanAfter + "\nIt now returns 0.")},
		"an alternative":      {llmtest.Text(meanReply + "\nOr you could raise:\n```python\ndef mean(xs):\n    raise ValueError()\n```")},
		"an echo at first":    {llmtest.Text(echo), llmtest.Text(meanReply)},
		"cut after its code":  {llmtest.Text(meanReply + "\n```python\ndef last(xs):\n    ret").Truncated()},
		"cut within its code": {llmtest.Text("```python\ndef mean(xs):\n    return su").Truncated(), llmtest.Text(meanReply)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			crlf := strings.NewReplacer("\n", "\r\n").Replace
			u := newUser(t, map[string]string{"src/util.py": crlf(meanBefore + belowMean)})
			server := u.smallModel(replies...)
			u.run("ask", "-N", meanPrompt).ok()
			u.wantTree(map[string]string{"src/util.py": crlf(meanAfter + belowMean)})
			for _, request := range server.Requests() {
				wantIn(t, request.Last().Text, meanBefore, meanPrompt)
				wantNotIn(t, request.Body, "<file", `1\t`, "final")
			}
		})
	}
}

func TestASmallModelEditsTwoFiles(t *testing.T) {
	const one, two = "def one():\n    return 10\n", "def two():\n    return 20\n"
	before := map[string]string{"a.py": "def one():\n    return 1\n", "b.py": "def two():\n    return 2\n"}
	for name, c := range map[string]struct{ code, b, warning string }{
		"in one block, with their names": {code: "# a.py\n" + one + "\n# b.py\n" + two, b: two},
		"in one block, without":          {code: one + "\n" + two, b: two},
		"only the first":                 {code: one, b: before["b.py"], warning: "made no change to b.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, before)
			u.smallModel(llmtest.Text("```python\n" + c.code + "```"))
			u.run("ask", "-N", "Make the results in a.py and b.py ten times as large").ok(c.warning)
			u.wantTree(map[string]string{"a.py": one, "b.py": c.b})
		})
	}
}

func TestASmallModelTakesRequestsInOtherLanguages(t *testing.T) {
	for prompt, c := range map[string]struct{ reply, want, warning string }{
		"修改util.py中的mean函数，空列表返回0":         {reply: meanReply, want: meanAfter},
		"Añade una función last a util.py": {reply: "```python" + belowMean + "```", want: meanBefore + belowMean[1:]},
		"Arregla mean en util.py":          {reply: "Listo.", want: meanBefore, warning: "no file was changed"},
	} {
		t.Run(prompt, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, map[string]string{"util.py": meanBefore})
			u.smallModel(llmtest.Text(c.reply))
			u.run("ask", "-N", prompt).ok(c.warning)
			u.wantTree(map[string]string{"util.py": c.want})
		})
	}
}

func TestAModelThatRefusesToolsEditsAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"util.py": meanBefore})
	server := u.model("", llmtest.Error(400, "scripted does not support tools"), llmtest.Text(meanReply))
	u.run("ask", "-N", meanPrompt).ok("takes no tools")
	u.wantTree(map[string]string{"util.py": meanAfter})
	wantNotIn(t, server.Requests()[1].Last().Text, "<file", "1\t")
}

func TestARequestForAnEditThatEndsWithNoneSaysSo(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"util.py": meanBefore})
	u.smallModel(llmtest.Always(llmtest.Text("I have made the change.")))
	u.run("ask", meanPrompt).exits(1, "no file was changed", "util.py")
	u.model("", llmtest.Text("I have made the change."))
	u.run("ask", meanPrompt).ok("no file was changed")
}

func TestASmallModelThatOnlyRepeatsTheFileIsAskedAgain(t *testing.T) {
	t.Parallel()
	const report = "mean in util.py forgets about empty lists"
	echo := llmtest.Text("```python\n" + meanBefore + "```")
	u := newUser(t, map[string]string{"util.py": meanBefore})
	u.smallModel(llmtest.Always(echo))
	wantNotIn(t, u.run("ask", "-N", report).ok("no file was changed").stderr, "start with a verb")
	u.smallModel(echo, llmtest.Text(meanReply))
	u.run("ask", "-N", report).ok("asking again")
	u.wantTree(map[string]string{"util.py": meanAfter})
}

func TestASmallModelsAnswerStaysAnAnswer(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"util.py": meanBefore})
	example := "Like this:\n```python\n" + meanBefore + "\ndef demo():\n    print(mean([1]))\n```"
	for prompt, reply := range map[string]string{"Why does mean in util.py crash?": meanReply, "an example for util.py, please": example} {
		u.smallModel(llmtest.Text(reply))
		u.run("ask", "-N", prompt).ok()
		u.wantTree(map[string]string{"util.py": meanBefore})
	}
}

func TestASmallModelCreatesAFileAndGoesOnWithIt(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	server := u.smallModel(llmtest.Text("```python\n# util.py\n"+meanBefore+"```"), llmtest.Text(meanReply))
	u.run("ask", "-N", "Write util.py with a function for the mean").ok()
	u.run("ask", "-N", "--continue-last", "now handle an empty list").ok()
	u.wantTree(map[string]string{"util.py": meanAfter})
	wantIn(t, server.Requests()[1].Last().Text, meanBefore)
}

func TestDiagnosticsDriveASmallModelsRepair(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"a.json": "{\n  \"port\": 80\n}\n"})
	u.env = append(u.env, "PILLION_DIAGNOSTICS=on")
	server := u.smallModel(llmtest.Text("```json\n{\n  \"port\": 90,\n}\n```"), llmtest.Text("```json\n{\n  \"port\": 90\n}\n```"))
	u.run("ask", "-N", "Set the port in a.json to 90").ok()
	u.wantTree(map[string]string{"a.json": "{\n  \"port\": 90\n}\n"})
	wantIn(t, server.Requests()[1].Last().Text, "\"port\": 90,", "invalid character", "Set the port")
}

func TestASmallModelSearchesReadsAndEditsUnderASchema(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"src/util.py": meanBefore + belowMean})
	server := u.smallModel(
		llmtest.Text(`{"name": "fs_search", "arguments": {"query": "mean"}}`),
		llmtest.Text(`{"name": "fs_read_file", "arguments": {"path": "src/util.py"}}`),
		llmtest.Text(`{"name": "fs_rewrite", "arguments": {"path": "src/util.py"}}`),
		llmtest.Text(meanReply))
	var result chat.AskResult
	u.run("ask", "-N", "--json", "Make `mean` return 0 for an empty list").ok().decode(&result)
	u.wantTree(map[string]string{"src/util.py": meanAfter + belowMean})
	if len(result.Tools) != 3 || result.Requests != 4 {
		t.Errorf("got %d requests and the calls %v", result.Requests, result.Tools)
	}
	requests := server.Requests()
	wantIn(t, requests[0].Field("response_format"), `"enum":["mean"]`)
	wantIn(t, requests[1].Field("response_format"), `"enum":["src/util.py"]`)
	wantNotIn(t, requests[2].Body, `1\t`)
	wantNotIn(t, requests[3].Body, "response_format")

	server.Add(llmtest.Text(`{"name": "fs_search", "arguments": {"query": "Last("}}`),
		llmtest.Text(`{"name": "answer", "arguments": {}}`), llmtest.Text("In src/util.py."))
	wantIn(t, u.run("ask", "Where is last defined?").ok().stdout, "In src/util.py.")
	wantIn(t, server.Requests()[6].Last().Text, "def last(xs)")
	wantNotIn(t, server.Requests()[5].Body, "fs_rewrite")

	server.Add(llmtest.Text(`{"name": "fs_search", "arguments": {"query": "France"}}`), llmtest.Text("Paris."))
	wantIn(t, u.run("ask", "What is the capital of France?").ok().stdout, "Paris.")
	wantNotIn(t, server.Requests()[8].Body, "no match")
}

func TestASmallModelFindsTheClassOfAMethodThatIsYetToBeAdded(t *testing.T) {
	t.Parallel()
	const class = "class Bag:\n    def add(self, item):\n        self.items.append(item)\n"
	const method = "    def is_empty(self):\n        return not self.items\n"
	u := newUser(t, map[string]string{"things.py": class})
	u.smallModel(
		llmtest.Text(`{"name": "fs_search", "arguments": {"query": "is_empty"}}`),
		llmtest.Text(`{"name": "fs_read_file", "arguments": {"path": "things.py"}}`),
		llmtest.Text(`{"name": "fs_rewrite", "arguments": {"path": "things.py"}}`),
		llmtest.Text("```python\n"+method+"```"))
	u.run("ask", "-N", "Add a method is_empty to Bag").ok()
	u.wantTree(map[string]string{"things.py": class + "\n" + method})
}

func TestASmallModelInAnEditor(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"util.py": meanBefore + belowMean})
	u.smallModel(llmtest.Text("Call it so:\n```python\nprint(mean([1, 2]))\n```"), llmtest.Text(meanReply))
	e := lsptest.Launch(t, lsptest.Helix(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
	e.Open("util.py")
	ask := func(prompt string) (proposal string) {
		place := e.Select("util.py", meanBefore+belowMean)
		return e.Ended(e.Do("pillion.ask", lsptest.Object{"uri": lsptest.URI(e.Abs("util.py")), "range": place, "prompt": prompt})).Proposal
	}
	if ask("an example of calling this, please") != "" {
		t.Error("an example became a proposal")
	}
	if ask("handle an empty list") == "" {
		t.Fatal("no proposal")
	}
	e.Done(e.Do("pillion.accept"))
	if got := e.Text("util.py"); got != meanAfter+belowMean {
		t.Errorf("want the selected function that the answer left out to stay, got:\n%s", got)
	}
}

func TestASmallModelsAnswerDeletesNoSelectedFunction(t *testing.T) {
	const first = "def first(xs):\n    return xs[0]\n"
	for name, c := range map[string]struct{ selection, prompt, code, want string }{
		"a new function": {meanBefore, "add a function for the first item", first, meanBefore + belowMean + "\n\n" + first},
		"one line":       {meanBefore, "handle an empty list", "return sum(xs) / len(xs) if xs else 0\n", meanAfter + belowMean},
		"a diff": {
			"    return sum(xs) / len(xs)\n", "handle an empty list",
			"-    return sum(xs) / len(xs)\n+    return sum(xs) / len(xs) if xs else 0\n", meanAfter + belowMean,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, map[string]string{"util.py": meanBefore + belowMean})
			u.smallModel(llmtest.Text("```python\n" + c.code + "```"))
			e := lsptest.Launch(t, lsptest.Helix(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
			e.Open("util.py")
			place := e.Select("util.py", c.selection)
			e.Ended(e.Do("pillion.ask", lsptest.Object{"uri": lsptest.URI(e.Abs("util.py")), "range": place, "prompt": c.prompt}))
			e.Done(e.Do("pillion.accept"))
			if got := e.Text("util.py"); got != c.want {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}
