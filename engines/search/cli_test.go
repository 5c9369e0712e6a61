package search

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/failover"
)

const goodReport = `{"summary":"S {1}","items":[{"title":"T","url":"` + hit + `","snippet":"s"}],` +
	`"uncertainty":["unsure"],"engine":"spoof","status":"spoof"}`

func TestProgramOutput(t *testing.T) {
	drafts := strconv.Quote(`{"summary":"draft","items":[]} then ` + goodReport + ` {"a":1}`)
	for name, c := range map[string]struct{ engine, script, error string }{
		"structured":                  {Antigravity, prints(`{"status":"SUCCESS","structured_output":` + goodReport + `}`), ""},
		"as text":                     {Antigravity, prints(`{"response":` + strconv.Quote("```json\n"+goodReport+"\n```") + `}`), ""},
		"among log lines":             {Antigravity, prints("starting {up\n" + `{"structured_output":` + goodReport + "}\ndone }"), ""},
		"a descendant holds stdout":   {Antigravity, "sleep 600 &\n" + prints(`{"structured_output":`+goodReport+`}`), ""},
		"no items":                    {Antigravity, prints(`{"status":"SUCCESS","structured_output":{"summary":"S"}}`), "wrong shape"},
		"items of the wrong type":     {Antigravity, prints(`{"structured_output":{"summary":"S","items":"none"}}`), "wrong shape"},
		"a failed status":             {Antigravity, prints(`{"status":"ERROR","error":"no model"}`), "no model"},
		"an exit code":                {Antigravity, "echo please sign in >&2; exit 3", "status 3: please sign in"},
		"no JSON":                     {Antigravity, "echo hello", "no JSON: hello"},
		"the last of several drafts":  {Grok, prints(`{"structuredOutput":null,"text":` + drafts + `}`), ""},
		"prose in place of an answer": {Grok, prints(`{"structuredOutput":null,"text":"I could not."}`), "wrong shape"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.program(c.engine, c.script)
			result, err := w.Search(t.Context(), Query{Text: "q", Options: Options{Engine: c.engine}})
			if c.error != "" {
				wantIn(t, err, c.error)
				return
			}
			must(t, err)
			e := result.Results[0]
			whole := e.Summary == "S {1}" && len(e.Items) == 1 && e.Uncertainty[0] == "unsure"
			if !whole || *e.Engine != c.engine || e.Status != OK || e.Model == nil {
				t.Errorf("%+v", e)
			}
		})
	}
}

func TestProgramRunsApart(t *testing.T) {
	w := newWorld(t)
	t.Setenv("SOME_API_KEY", key)
	noted := w.program(Antigravity, prints(`{"structured_output":`+goodReport+`}`))
	e := w.search(Query{Text: "--help $(id) `id`", Options: Options{Model: "m1", Prompt: "be brief", Timeout: 90500 * time.Millisecond}})
	wantIn(t, noted("args"), "-p\nSearch the web", "be brief\nQuery: --help $(id) `id`\n",
		"--dangerously-skip-permissions\n--output-format\njson\n--json-schema\n{", "--model\nm1\n--print-timeout\n91s\n")
	wantNotIn(t, noted("env"), key)
	dir := strings.TrimSpace(noted("dir"))
	if _, err := os.Stat(dir); strings.Contains(dir, "\n") || err == nil || *e.Model != "m1" {
		t.Errorf("it ran in %q with %s", dir, *e.Model)
	}

	workdir := testenv.TempDir(t)
	noted = w.program(Grok, prints(`{"structuredOutput":`+goodReport+`}`))
	w.search(Query{Sources: X, Options: Options{Workdir: workdir}})
	wantIn(t, noted("args"), "\n--tools\nweb_search,x_search\n", "\n--deny\nBash\n")
	wantIn(t, noted("dir"), workdir)
}

func TestProgramQuotaAndTimeout(t *testing.T) {
	w := newWorld(t)
	w.program(Antigravity, prints(`{"status":"ERROR","error":"Limit hit. Resets in 94h19m9s"}`)+"\nexit 1")
	_, err := w.Search(t.Context(), Query{Text: "q"})
	record, _ := failover.Find(w.Cooldowns.List(), Antigravity, "")
	if time.Until(record.Until).Round(time.Hour) != 94*time.Hour {
		t.Errorf("%+v after %v", record, err)
	}

	w.program(Antigravity, "sleep 600")
	_, err = w.Search(t.Context(), Query{Text: "q", Options: Options{Timeout: 100 * time.Millisecond}})
	wantIn(t, err, "timed out")
}
