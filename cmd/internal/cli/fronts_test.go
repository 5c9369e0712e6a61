package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/commands"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
	"pillion/lsp/lsptest"
)

// A frontCase is one request, as the command line and as JSON spell it.
type frontCase struct {
	verb    string
	cli     []string
	json    string
	before  [][]string // commands that set the scene
	replies []llmtest.Reply
	// want is in what the user reads, or in the effect.
	want  string
	fails bool
}

var proposing = [][]string{{"ask", "--propose", "shout"}}

var frontCases = map[string]frontCase{
	"an answer": {
		verb: "ask", cli: []string{"ask", "why"}, json: `{"prompt":"why"}`, replies: []llmtest.Reply{llmtest.Text("So.")}, want: "So.",
	},
	"an edit": {
		verb: "ask", cli: []string{"ask", "--propose", "shout"}, json: `{"prompt":"shout"}`, replies: []llmtest.Reply{threeHunks}, want: "+TOP",
	},
	"a picture that is named": {
		verb: "ask", cli: []string{"ask", "match shot.png"}, json: `{"prompt":"match shot.png"}`,
		replies: []llmtest.Reply{llmtest.Text("ok")}, want: "image_url",
	},
	"a failing model": {
		verb: "ask", cli: []string{"ask", "x"}, json: `{"prompt":"x"}`, replies: []llmtest.Reply{llmtest.Error(400, "down")},
		want: "down", fails: true,
	},
	"a refinement": {
		verb: "refine", cli: []string{"proposal", "refine", "louder"}, json: `{"prompt":"louder"}`,
		before: proposing, replies: []llmtest.Reply{threeHunks, finalEdit("a.txt", "TOP", "TOP!")}, want: "+TOP!",
	},
	"a search of one site": {
		verb: "search", cli: []string{"search", "--site", "a.example", "q"}, json: `{"query":"q","sites":["a.example"]}`, want: "Found title",
	},
	"a page":         {verb: "fetch", cli: []string{"search", "SITE/page"}, json: `{"url":"SITE/page"}`, want: "A sentence."},
	"a refused page": {verb: "fetch", cli: []string{"search", "SITE/gone"}, json: `{"url":"SITE/gone"}`, want: "403", fails: true},
	"a picture": {
		verb: "see", cli: []string{"see", "shot.png"}, json: `{"image":"shot.png"}`,
		replies: []llmtest.Reply{llmtest.Text(visiontest.Answer)}, want: "shot.png",
	},
	"one picture of two": {
		verb: "see", cli: []string{"see", "shot.png", "gone.png"}, json: `{"images":["shot.png","gone.png"]}`,
		replies: []llmtest.Reply{llmtest.Text(visiontest.Answer)}, want: "shot.png", fails: true,
	},
	"a staged command": {verb: "stage", cli: []string{"stage", "--", "cp", "a.txt", "n"}, json: `{"command":"cp a.txt n"}`, want: "+top"},
	"a check": {
		verb: "check", cli: []string{"proposal", "check"}, json: `{}`,
		before: [][]string{{"stage", "--", "sh", "-c", "echo [ >n.json"}}, want: "n.json", fails: true,
	},
	"some hunks accepted": {
		verb: "accept", cli: []string{"proposal", "accept", "--hunk", "1,3"}, json: `{"hunks":[1,3]}`,
		before: proposing, replies: []llmtest.Reply{threeHunks}, want: "green\r\nblue",
	},
	"a hunk that is not there": {
		verb: "accept", cli: []string{"proposal", "accept", "--hunk", "9"}, json: `{"hunks":[9]}`,
		before: proposing, replies: []llmtest.Reply{threeHunks}, want: "hunk 9", fails: true,
	},
	"a hunk rejected": {
		verb: "reject", cli: []string{"proposal", "reject", "--hunk", "2"}, json: `{"hunks":[2]}`,
		before: proposing, replies: []llmtest.Reply{threeHunks}, want: `"rejected"`,
	},
	"an accept undone": {
		verb: "undo", cli: []string{"proposal", "undo", "PROPOSAL"}, json: `{"proposal":"PROPOSAL"}`,
		before: append(proposing, []string{"proposal", "accept"}), replies: []llmtest.Reply{threeHunks}, want: "a.txt:top",
	},
}

// A front makes a request, and returns what the user then reads.
type front func(u *user, c frontCase) (read string, failed bool)

func throughCLI(u *user, c frontCase) (string, bool) {
	got := u.run(c.cli...)
	const awaitsReview = 3
	return got.stdout + got.stderr, got.code != 0 && got.code != awaitsReview
}

func throughLSP(u *user, c frontCase) (string, bool) {
	e := u.inEditor()
	id, err := e.Try("pillion."+c.verb, json.RawMessage(c.json))
	if err != nil {
		return err.Error(), true
	}
	job := e.Ended(id)
	e.SaveAll()
	read := job.Error
	if job.Document != "" {
		read += string(must(os.ReadFile(lsptest.Path(job.Document))))
	}
	return read, job.State != "done"
}

func throughMCP(u *user, c frontCase) (string, bool) {
	transport := &mcp.CommandTransport{Command: u.command("mcp")}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(u.t.Context(), transport, nil))
	defer session.Close()
	result := must(session.CallTool(u.t.Context(), &mcp.CallToolParams{Name: c.verb, Arguments: json.RawMessage(c.json)}))
	return string(must(json.Marshal(result.Content))), result.IsError
}

// effect is all that a request did: what left the machine, and what became of files and proposals.
type effect struct {
	Failed    bool
	Model     []string
	Web       string
	Files     map[string]string
	Proposals []string
}

func (c frontCase) run(t *testing.T, through front) effect {
	files := maps.Clone(twoFiles)
	files["shot.png"] = whitePNG
	u := newUser(t, files)
	site := newWebSite(t, map[string]string{
		"/page":   "<html><main><p>A sentence.</p></main>",
		"/search": `{"results":[{"title":"Found title","url":"https://a.example/","content":"c"}]}`,
	})
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=tavily,local", "TAVILY_BASE_URL="+site.URL, "TAVILY_API_KEY=k")
	model := llmtest.New(t, c.replies...)
	u.configure(strings.ReplaceAll(model.Config(), llmtest.Model, "gpt-4o") + "search: {allow-private-network: true}\n")
	for _, args := range c.before {
		u.run(args...).ok()
	}

	names := []string{"SITE", site.URL}
	for _, p := range u.allProposals() {
		names = append(names, "PROPOSAL", p)
	}
	spell := strings.NewReplacer(names...)
	c.json, c.cli = spell.Replace(c.json), slices.Clone(c.cli)
	for i, arg := range c.cli {
		c.cli[i] = spell.Replace(arg)
	}
	read, failed := through(u, c)

	// These differ from run to run.
	host := must(url.Parse(site.URL)).Host
	general := strings.NewReplacer(u.dir, "ROOT", host, "SITE")
	got := effect{Failed: failed, Web: general.Replace(site.heard()), Files: tree(t, u.dir)}
	delete(got.Files, "shot.png")
	for _, r := range model.Requests() {
		got.Model = append(got.Model, general.Replace(regexp.MustCompile(`"prompt_cache_key":"\w+"`).ReplaceAllString(r.Body, "")))
	}
	for _, id := range u.allProposals() {
		var shown struct {
			Revision, Diagnostics any
			Files                 []struct{ Hunks []struct{ State string } }
		}
		u.run("proposal", "show", "--json", id).ok().decode(&shown)
		got.Proposals = append(got.Proposals, u.run("proposal", "show", id).ok().stdout, string(must(json.Marshal(shown))))
	}
	wantEqual(t, "failed", failed, c.fails)
	wantIn(t, read+fmt.Sprint(got.Proposals, got.Files, got.Model), c.want)
	return got
}

func (u *user) allProposals() (ids []string) {
	var list []struct{ ID string }
	u.run("proposal", "list", "--json").ok().decode(&list)
	for _, p := range list {
		ids = append(ids, p.ID)
	}
	return ids
}

func TestARequestMeansTheSameInEveryFront(t *testing.T) {
	t.Parallel()
	for name, c := range frontCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := c.run(t, throughCLI)
			for front, through := range map[commands.Front]front{commands.LSP: throughLSP, commands.MCP: throughMCP} {
				if commands.Lookup(c.verb).Fronts&front == 0 {
					continue
				}
				if diff := cmp.Diff(want, c.run(t, through)); diff != "" {
					t.Errorf("front %d differs from the command line (-cli +other):\n%s", front, diff)
				}
			}
		})
	}
}

func TestWhatIsForPipesStaysOutOfTheEditor(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"AGENTS.md": "Use tabs."})
	model := u.model("minimal: true\nformat: json", llmtest.Text("prose"))
	e := u.inEditor()
	e.Done(e.Do("pillion.ask", "x"))
	wantIn(t, model.Wait(1).Body, "Use tabs.")
	wantNotIn(t, model.Wait(1).Body, "JSON", "json_object", "answer alone")
}
