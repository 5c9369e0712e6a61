package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/color"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/image/bmp"

	"pillion/commands/doctor"
	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision"
	vt "pillion/engines/vision/visiontest"
)

var whitePNG = string(vt.PNG(vt.Filled(16, 8, color.White)))

// seer returns a user whose environment holds a key for a scripted Gemini.
func seer(t *testing.T, files map[string]string, replies ...llmtest.Reply) (*user, *llmtest.Server) {
	u, gemini := newUser(t, files), llmtest.New(t, replies...)
	u.env = append(u.env, "GEMINI_API_KEY=gemini-key-0123456789", "GEMINI_BASE_URL="+gemini.URL, "MODLENS_HARNESS=none")
	return u, gemini
}

// linked returns the same user, running the binary under another name.
func (u *user) linked(name string) *user {
	link := *u
	link.bin = filepath.Join(u.home, name+filepath.Ext(u.bin))
	if err := os.Symlink(u.bin, link.bin); err != nil {
		u.t.Skip(err)
	}
	return &link
}

func (o outcome) reading() (r vision.Result) {
	o.t.Helper()
	o.ok().decode(&r)
	return r
}

func TestSeePrintsModLensJSON(t *testing.T) {
	u, gemini := seer(t, map[string]string{"screenshot.png": whitePNG}, llmtest.Always(llmtest.Text(vt.Answer)))
	modlens := u.linked("modlens")
	out := modlens.run("-i", "screenshot.png", "-o", "out/r.json").ok()
	var got, want map[string]any
	out.decode(&got)
	meta := got["meta"].(map[string]any)
	attempt := meta["attempts"].([]any)[0].(map[string]any)
	if err := json.Unmarshal(fmt.Appendf(nil, `{"image":%q,"provider":"gemini-api","result":%s,"meta":{
		"generatedAt":%q,"model":"gemini-3.8-flash","conversationId":null,"durationSeconds":%[4]v,"usage":{},
		"attempts":[{"provider":"gemini-api","ok":true,"durationSeconds":%[4]v}],"warnings":[]}}`,
		filepath.Join(u.dir, "screenshot.png"), vt.Answer, meta["generatedAt"], attempt["durationSeconds"]), &want); err != nil {
		t.Fatal(err)
	}
	wantIn(t, fmt.Sprint(meta["usage"]), "promptTokenCount:10")
	meta["usage"] = map[string]any{}
	if diff := cmp.Diff(want, got); diff != "" || out.stderr != "" || tree(t, u.dir)["out/r.json"] != out.stdout {
		t.Errorf("%s\nstderr: %s", diff, out.stderr)
	}

	modlens.run("analyze", "--input", "screenshot.png", "--prompt", "focus on axes", "-p", "gemini", "-m", "other",
		"--timeout", "60000", "--extra-body", `{"thinking":{"type":"disabled"},"seed":12345678901234567}`).ok()
	req := gemini.Wait(2)
	wantIn(t, req.Path+req.Body, "/other:generateContent", "focus on axes", `"thinking":{"type":"disabled"}`, `"seed":12345678901234567`)
}

func TestSeeTakesEveryKindOfInput(t *testing.T) {
	var bitmap bytes.Buffer
	if err := bmp.Encode(&bitmap, vt.Filled(4, 4, color.White)); err != nil {
		t.Fatal(err)
	}
	u, gemini := seer(t, map[string]string{"a,b.png": whitePNG, "c.bmp": bitmap.String()}, llmtest.Always(llmtest.Text(vt.Answer)))
	for _, args := range [][]string{{"see", "-i", "-"}, {"see", "/dev/stdin"}, {"see"}} {
		if r := u.pipe(strings.NewReader(whitePNG), args...).reading(); r.Image != "stdin" {
			t.Errorf("%+v", r)
		}
	}

	if runtime.GOOS == "linux" { // under lsp and mcp, that is the client's connection
		u.pipe(strings.NewReader(whitePNG), "see", "/dev/fd/0").exits(1, "cannot be read by name")
	}

	var several []struct{ Image, Provider, Error string }
	u.run("see", "-i", "a,b.png", "-i", "gone.png", "c.bmp").exits(1, "gone.png").decode(&several)
	if len(several) != 3 || several[0].Provider == "" || several[1].Error == "" || filepath.Base(several[2].Image) != "c.bmp" {
		t.Errorf("%+v", several)
	}

	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stuck.png" {
			<-r.Context().Done()
		}
		fmt.Fprint(w, whitePNG)
	}))
	defer site.Close()
	asked := len(gemini.Requests())
	u.run("see", site.URL+"/chart.png").exits(1, "allow-private-network")
	u.configure("search: {allow-private-network: true}\n")
	if r := u.run("see", "-i", site.URL+"/chart.png").reading(); r.Image != site.URL+"/chart.png" || len(gemini.Requests()) != asked+1 {
		t.Errorf("%+v after %d requests", r, len(gemini.Requests())-asked)
	}
	wantNotIn(t, gemini.Wait(asked+1).Body, site.URL)
	u.run("see", "--timeout", "50", site.URL+"/stuck.png").exits(1, "timed out")
}

func TestSeeRefusesBadInputBeforeAskingAnyone(t *testing.T) {
	u, _ := seer(t, map[string]string{
		"ok.png": whitePNG, "empty.png": "", "cut.png": whitePNG[:50], "bomb.png": string(vt.Claiming(100000, 100000)), "text.png": "hello",
		".env": whitePNG,
	})
	modlens := u.linked("modlens")
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"-i empty.png", 1, "empty.png: not an image: it is empty"},
		{"-i cut.png", 1, "it ends early"},
		{"-i bomb.png", 1, "100000x100000 pixels is past the limit"},
		{"-i text.png", 1, "not an image"},
		{"-i .env", 1, "allow-secrets"},
		{"-i ok.png -p nobody", 1, `no vision provider named "nobody"`},
		{"-i ok.png -p anthropic", 1, "ANTHROPIC_API_KEY"},
		{"-i ok.png --workdir nowhere", 1, "not a folder"},
		{"-i ok.png --provider-bin ./nothing", 1, "nothing"},
		{"", 2, "name an image"},
		{"-i - -i -", 2, "only once"},
		{"-i ok.png -o ./ok.png", 2, "would overwrite the image"},
		{"-i ok.png --timeout 0", 2, "milliseconds"},
		{"-i ok.png --extra-body [1]", 2, "JSON object"},
		{"recover-paste --count 0", 2, "at least 1"},
	} {
		args := strings.Fields(c.args)
		out := u.run(append([]string{"see"}, args...)...).exits(c.code, c.want).stdout + modlens.run(args...).exits(1, c.want).stdout
		if out != "" {
			t.Errorf("%s printed %s", c.args, out)
		}
	}
}

func TestSeeWorksWithNoAccount(t *testing.T) {
	testenv.Need(t, "tesseract")
	u := newUser(t, map[string]string{"shot.png": string(vt.PNG(vt.Screenshot(500, 240, "Disk full", "Free some space and try again.")))})
	r := u.run("see", "shot.png").reading()
	if r.Provider != "local" || r.Report.OCR.FullText != "Disk full\n\nFree some space and try again." {
		t.Errorf("%s read %q", r.Provider, r.Report.OCR.FullText)
	}
	wantIn(t, strings.Join(r.Meta.Warnings, "\n"), "no model looked", "GEMINI_API_KEY")
}

func TestSeeOnATerminalIsAPage(t *testing.T) {
	u, _ := seer(t, map[string]string{"a.png": whitePNG}, llmtest.Text(strings.Replace(vt.Answer, "A login", `A \u001b[2J\u001b[Hlogin`, 1)))
	screen := testenv.OpenScreen(t,
		testenv.ScreenCommand{Script: "echo before; '" + u.bin + "' see a.png", Dir: u.dir, Env: u.env, Columns: 200, Rows: 50})
	screen.Await("Read by gemini-api")
	wantIn(t, screen.Text(), "before", "login form.", "title: Sign in")
	wantNotIn(t, screen.Text(), `"summary"`)
}

func TestSeeUsesModLensOwnConfig(t *testing.T) {
	u, openai := newUser(t, map[string]string{"a.png": whitePNG}), llmtest.New(t, llmtest.Error(401, "who?"), llmtest.Text(vt.Answer))
	u.env = append(u.env, "OPENAI_API_KEY=key-B-of-the-environment")
	testenv.WriteFiles(t, u.home, map[string]string{".modlens/config.json": "\ufeff" +
		`{"providers":{"openai":{"apiKey":"key-A1,key-A2","baseUrl":"` + openai.URL +
		`/v1","model":"m","proxy":"","extraBody":{"thinking":{"type":"disabled"}}}}}`})
	modlens := u.linked("modlens")
	r := modlens.run("-i", "a.png").reading()
	if keys := openai.Wait(1).Key + " " + openai.Wait(2).Key; keys != "key-A1 key-A2" || *r.Meta.Attempts[1].KeyIndex != 1 {
		t.Errorf("sent %s: %+v", keys, r.Meta)
	}
	wantIn(t, openai.Wait(2).Body, `"thinking":{"type":"disabled"}`)
	wantIn(t, modlens.run("doctor").ok().stdout, "openai, local", "2 keys")
	wantIn(t, modlens.run("doctor", "-p", "gemini").ok().stdout, "✗ gemini-api")
}

func TestModLensSettingsTakeEffect(t *testing.T) {
	u, gemini := seer(t, map[string]string{"a.png": whitePNG}, llmtest.Text(vt.Answer))
	openai, proxy := llmtest.New(t, llmtest.Text(vt.Answer)), httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	modlens := u.linked("modlens")
	modlens.run("config", "set", "gemini-api.model", "mine").ok()
	modlens.run("-i", "a.png").ok()
	wantIn(t, gemini.Wait(1).Path+gemini.Wait(1).Key, "/mine:", "gemini-key")

	modlens.pipe(strings.NewReader("piped-key\n"), "config", "set", "openai.apiKey").ok()
	for key, value := range map[string]string{
		"provider": "openai", "proxy": proxy.URL, "openai.proxy": "", "openai.baseUrl": openai.URL + "/v1", "openai.model": "m",
		"openai.structuredOutput": "true",
	} {
		modlens.run("config", "set", key, value).ok()
	}
	if r := modlens.run("-i", "a.png").reading(); r.Provider != "openai" {
		t.Fatalf("%+v", r.Meta)
	}
	wantIn(t, openai.Wait(1).Key+openai.Wait(1).Body, "piped-key", "json_schema")
}

func TestParallelRunsKeepEveryCooldown(t *testing.T) {
	u, _ := seer(t, map[string]string{"a.png": whitePNG}, llmtest.Always(llmtest.Error(402, "pay up")))
	var keys []string
	var runs sync.WaitGroup
	for i := range 20 {
		keys = append(keys, fmt.Sprint("key-number-", i))
		cmd := u.command("see", "-p", "gemini", "a.png")
		cmd.Env = append(slices.Clone(cmd.Env), "GEMINI_API_KEY="+keys[i])
		runs.Go(func() { _ = cmd.Run() })
	}
	runs.Wait()
	u.env = append(u.env, "GEMINI_API_KEY="+strings.Join(keys, ","))
	cooling := func() int {
		var report doctor.Report
		u.run("doctor", "--json").ok().decode(&report)
		return len(report.Findings[slices.IndexFunc(report.Findings, func(f doctor.Finding) bool { return f.Name == "gemini-api" })].Cooling)
	}
	if n := cooling(); n != 20 {
		t.Errorf("%d of 20 keys are cooling", n)
	}
	var old struct {
		Providers []struct{ Name, Status string }
		Chains    struct{ Local []string }
		Cooldown  struct{ Providers []struct{ Provider string } }
	}
	u.linked("modlens").run("doctor", "--json").ok().decode(&old)
	if got := fmt.Sprint(old.Providers[0], old.Chains.Local[0], len(old.Cooldown.Providers)); got != "{gemini-api ready}gemini-api20" {
		t.Errorf("under ModLens's name: %s", got)
	}
	u.linked("modlens").run("state", "clear").ok()
	if cooling() != 0 {
		t.Error("state clear left some")
	}
}

func TestGuard(t *testing.T) {
	u, _ := seer(t, map[string]string{"a.png": whitePNG})
	modlens := u.linked("modlens")
	verdict := func(o outcome) (v map[string]any) {
		o.decode(&v)
		return v
	}
	v := verdict(modlens.run("guard").ok())
	if !slices.Equal(slices.Sorted(maps.Keys(v)), []string{"guard", "model", "reason", "source"}) || v["model"] != nil {
		t.Errorf("%v", v)
	}
	modlens.run("config", "set", "guards.denyModels", "gpt-*,claude-*").ok()
	u.run("see", "guard", "--model", "deepseek-v4").ok()
	v = verdict(modlens.run("guard", "--model", "GPT-5", "--cwd", "..").exits(1))
	if v["guard"] != "deny" || v["matched"] != "gpt-*" || v["source"] != "self-report" {
		t.Errorf("%v", v)
	}
	modlens.run("guard", "--nonsense").exits(2)

	modlens.env = append(slices.Clone(u.env), "MODLENS_MODEL=claude-opus-5")
	modlens.run("-i", "a.png").exits(1, "claude-opus-5 matches claude-*")
	u.configure("vision: [")
	modlens.run("guard").exits(2, "config.yml")
}

func TestRecoverPasteKnowsItsCaller(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no parent processes")
	}
	u, _ := seer(t, nil, llmtest.Text(vt.Answer))
	u.env = append(u.env, "MODLENS_HARNESS=", "TMPDIR="+u.home, "PI_CODING_AGENT=inherited")
	slug := strings.Map(func(r rune) rune {
		if strings.ContainsRune("/_.", r) {
			return '-'
		}
		return r
	}, u.dir)
	transcript := ".claude/projects/" + slug + "/s1.jsonl"
	testenv.WriteFiles(t, u.home, map[string]string{transcript: fmt.Sprintf(
		`{"cwd":%q,"timestamp":"2026-01-02T03:04:05.000Z","message":{"role":"user","content":[{"type":"image",`+
			`"source":{"type":"base64","media_type":"image/png","data":%q}}]}}`,
		u.dir, base64.StdEncoding.EncodeToString([]byte(whitePNG)))})

	modlens := u.linked("modlens")
	shell := *u
	shell.bin = testenv.Need(t, "sh")
	var got struct {
		Harness, Transcript, Detected string
		Images                        []struct {
			Path, MediaType string
			Bytes           int
		}
	}
	shell.linked("claude").run("-c", `"$0" recover-paste; exit $?`, modlens.bin).ok().decode(&got)
	image := got.Images[0]
	if got.Harness != "claude-code" || got.Detected != "claude-code" || got.Transcript != filepath.Join(u.home, transcript) ||
		image.MediaType != "image/png" || image.Bytes != len(whitePNG) ||
		!strings.HasPrefix(image.Path, filepath.Join(u.home, "modlens-paste-")) {
		t.Errorf("%+v", got)
	}
	modlens.run("-i", got.Images[0].Path).ok()

	project := u.dir
	u.dir = u.home
	wantIn(t, u.run("see", "recover-paste", "--harness", "claude-code", "--cwd", project, "--session", "s1", "--count", "3", "--out-dir",
		"kept").ok().stdout,
		filepath.Join(u.home, "kept", "paste-"))
	u.run("see", "recover-paste", "--transcript", transcript).ok()
	u.run("see", "recover-paste", "--harness", "none").exits(1, "no pasted image", ".claude", ".pi", "opencode.db")
}
