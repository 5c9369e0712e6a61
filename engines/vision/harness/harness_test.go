package harness

import (
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
)

// machine is a home folder in which agents have left sessions.
type machine struct {
	*testing.T
	home, project string
	clock         time.Time
}

func newMachine(t *testing.T, project string) *machine {
	home := testenv.TempDir(t)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SESSION_ID", "PI_CODING_AGENT_DIR", "CODEX_HOME", "CODEX_THREAD_ID",
		"XDG_DATA_HOME"} {
		t.Setenv(name, "")
	}
	for _, name := range []string{"HOME", "USERPROFILE", "TMPDIR"} {
		t.Setenv(name, home)
	}
	t.Setenv("MODLENS_HARNESS", "none")
	return &machine{t, home, filepath.Join(home, project), time.Now().Add(-time.Hour)}
}

func (m *machine) tick() time.Time {
	m.clock = m.clock.Add(time.Second)
	return m.clock
}

func (m *machine) write(path string, lines ...string) string {
	testenv.WriteFiles(m, m.home, map[string]string{path: strings.Join(lines, "\n") + "\n"})
	path = filepath.Join(m.home, path)
	if at := m.tick(); os.Chtimes(path, at, at) != nil {
		m.Fatal("cannot date", path)
	}
	return path
}

func (m *machine) claude(session string, lines ...string) string {
	return m.write(".claude/projects/"+claudeSlug(m.project)+"/"+session+".jsonl", lines...)
}

func (m *machine) pi(session string, lines ...string) string {
	folder := "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(m.project, "/")) + "--"
	return m.write(".pi/agent/sessions/"+folder+"/2026-01-01T00-00-00_"+session+".jsonl",
		append([]string{fmt.Sprintf(`{"type":"session","cwd":%q}`, m.project)}, lines...)...)
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func (m *machine) claudeImage(cwd, role, data string) string {
	return fmt.Sprintf(`{"cwd":%q,"timestamp":%q,"message":{"role":%q,"content":[{"type":"text","text":"look"},`+
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":%q}}]}}`, cwd, m.tick().Format(time.RFC3339), role, b64(data))
}

func (m *machine) paste(data string) string { return m.claudeImage(m.project, "user", data) }

func (m *machine) piImage(data string) string {
	return fmt.Sprintf(`{"timestamp":%q,"message":{"role":"user","content":[{"type":"image","mimeType":"image/jpeg","data":%q}]}}`,
		m.tick().Format(time.RFC3339), b64(data))
}

// openCode returns a function that adds a message, with an image unless that is
// empty. The database stays open in WAL mode, as it is while OpenCode runs.
func (m *machine) openCode() func(session, dir, message, image string) {
	path := openCodeDatabase()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.Fatal(err)
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { db.Close() })
	run := func(query string, args ...any) {
		if _, err := db.Exec(query, args...); err != nil {
			m.Fatal(err)
		}
	}
	run(`PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; CREATE TABLE session(id TEXT PRIMARY KEY, slug TEXT, directory TEXT);
		CREATE TABLE message(id TEXT, session_id TEXT, time_created INTEGER, data TEXT);
		CREATE TABLE part(id TEXT, message_id TEXT, session_id TEXT, time_created INTEGER, data TEXT)`)
	return func(session, dir, message, image string) {
		at := m.tick().UnixMilli()
		id := fmt.Sprint("m", at)
		run(`INSERT OR IGNORE INTO session VALUES (?, ?, ?)`, session, "slug-"+session, dir)
		run(`INSERT INTO message VALUES (?, ?, ?, ?)`, id, session, at, message)
		run(`INSERT INTO part VALUES ('broken', ?, ?, ?, '{')`, id, session, at)
		if image != "" {
			run(`INSERT INTO part VALUES ('p', ?, ?, ?, ?)`, id, session, at,
				`{"type":"file","mime":"image/png","filename":"shot.png","url":"data:image/png;base64,`+b64(image)+`"}`)
		}
	}
}

// recovered returns "harness: contents…", or the error.
func (m *machine) recovered(q PasteQuery) string {
	q.Project, q.Count = m.project, max(q.Count, 1)
	r, err := RecoverPastes(m.Context(), q)
	if err != nil {
		return err.Error()
	}
	out := string(r.Harness) + ":"
	for _, image := range r.Images {
		data, _ := os.ReadFile(image.Path)
		out += " " + string(data)
	}
	return out
}

func (m *machine) want(q PasteQuery, want string) {
	m.Helper()
	if got := m.recovered(q); got != want {
		m.Errorf("%+v: got %q, want %q", q, got, want)
	}
}

func (m *machine) fails(q PasteQuery, want string) {
	m.Helper()
	if got := m.recovered(q); !strings.Contains(got, want) {
		m.Errorf("%+v: got %q, want an error with %q", q, got, want)
	}
}

func TestClaudeSlug(t *testing.T) {
	if got := claudeSlug("/w/my_app v2.0/é🙂"); got != "-w-my-app-v2-0----" {
		t.Errorf("got %s", got)
	}
}

func TestPastesAreFoundWhateverTheProjectIsCalled(t *testing.T) {
	for _, name := range []string{"my_app", "a b.c", "проект"} {
		m := newMachine(t, name)
		m.claude("s", m.paste("one"))
		m.want(PasteQuery{}, "claude-code: one")
	}
	m := newMachine(t, strings.Repeat("long/", 50))
	m.write(".claude/projects/"+claudeSlug(m.project)[:200]+"-1x2y3z/s.jsonl", m.paste("one"))
	m.want(PasteQuery{}, "claude-code: one")
}

func TestPasteSelection(t *testing.T) {
	m := newMachine(t, "a_b")
	old := m.claude("old", m.paste("1"), "not json {", m.paste("2"), m.claudeImage(m.project, "assistant", "drawn"), m.paste("3"))
	piFile := m.pi("p1", m.piImage("pi"))
	m.claude("new", m.claudeImage(filepath.Join(m.project, "sub"), "user", "4"))
	m.claude("twin", m.claudeImage(filepath.Join(m.home, "a-b"), "user", "another project's"))
	m.claude("chat", fmt.Sprintf(`{"cwd":%q,"message":{"role":"user","content":"an \"image\""}}`, m.project))

	m.want(PasteQuery{Count: 5}, "claude-code: 4")
	m.want(PasteQuery{Session: "old", Count: 2}, "claude-code: 2 3")
	m.want(PasteQuery{Session: "p1"}, "pi: pi")
	m.want(PasteQuery{Harness: "pi"}, "pi: pi")
	m.want(PasteQuery{Transcript: old, Session: "new", Count: 99}, "claude-code: 1 2 3")
	m.want(PasteQuery{Transcript: piFile}, "pi: pi")
	m.fails(PasteQuery{Session: "twin"}, "no pasted image was found in session twin")
	m.fails(PasteQuery{Session: "../old"}, "no pasted image")
	m.fails(PasteQuery{Harness: "opencode"}, "opencode.db")
	m.fails(PasteQuery{Harness: "codex"}, "saves a pasted image as a file")
	m.fails(PasteQuery{Harness: "emacs"}, `unknown harness "emacs"`)
	m.fails(PasteQuery{Transcript: old + "x"}, "no such file")

	t.Setenv("CLAUDE_CODE_SESSION_ID", "old")
	m.want(PasteQuery{Harness: "claude-code"}, "claude-code: 3")
	t.Setenv("CLAUDE_CODE_SESSION_ID", "chat")
	m.fails(PasteQuery{Harness: "claude-code"}, "chat.jsonl")
}

func TestAtMostTwentyPastes(t *testing.T) {
	m := newMachine(t, "p")
	var lines []string
	for i := range 25 {
		lines = append(lines, m.paste(fmt.Sprint(i)))
	}
	m.claude("s", lines...)
	if got := strings.Fields(m.recovered(PasteQuery{Count: 100})); len(got) != 21 || got[1] != "5" {
		t.Errorf("got %v", got)
	}
}

func TestOpenCode(t *testing.T) {
	m := newMachine(t, "repo/pkg")
	add := m.openCode()
	const user = `{"role":"user"}`
	add("a", m.project, user, "1")
	add("b", filepath.Dir(m.project), user, "2")
	add("b", filepath.Dir(m.project), user, "3")
	add("b", filepath.Dir(m.project), `{"role":"assistant","modelID":"glm-5","providerID":"zai"}`, "drawn")
	add("b", filepath.Dir(m.project), `{`, "broken")
	add("c", m.project+"-other", user, "another project's")
	add("c", m.project+"-other", `{"role":"assistant","modelID":"other"}`, "")

	m.want(PasteQuery{Count: 5}, "opencode: 2 3")
	m.want(PasteQuery{Session: "slug-a"}, "opencode: 1")
	m.want(PasteQuery{Transcript: openCodeDatabase()}, "opencode: 3")
	m.fails(PasteQuery{Session: "' OR 1=1 --"}, "no pasted image")
	m.fails(PasteQuery{Transcript: m.write("bad?.db", strings.Repeat("not SQLite", 20))}, "not a database")
	if model, provider := ActiveModel(t.Context(), OpenCode, m.project); model != "glm-5" || provider != "zai" {
		t.Errorf("the active model is %s/%s", provider, model)
	}
}

func TestRecoveredFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes")
	}
	m := newMachine(t, "p")
	m.claude("s", strings.Replace(m.paste("abc"), "image/png", "image/../../x", 1))
	r, err := RecoverPastes(t.Context(), PasteQuery{Project: m.project, Count: 1, TempPrefix: "x-"})
	if err != nil {
		t.Fatal(err)
	}
	path := r.Images[0].Path
	file, _ := os.Stat(path)
	folder, _ := os.Stat(filepath.Dir(path))
	if file.Name() != "paste-ba7816bf.bin" || file.Mode().Perm() != 0o600 || folder.Mode().Perm() != 0o700 {
		t.Errorf("%s is %v in %v", path, file.Mode(), folder.Mode())
	}

	open, link := filepath.Join(m.home, "open"), filepath.Join(m.home, "link")
	if os.Mkdir(open, 0o700) != nil || os.Chmod(open, 0o755) != nil || os.Symlink(filepath.Dir(path), link) != nil {
		t.Fatal("cannot make the folders")
	}
	m.fails(PasteQuery{OutDir: open}, "closed to others")
	m.fails(PasteQuery{OutDir: link}, "a link or a file")
	m.want(PasteQuery{OutDir: filepath.Dir(path)}, "claude-code: abc")
	m.want(PasteQuery{OutDir: filepath.Join(open, "new", "er")}, "claude-code: abc")
}

func TestActiveModel(t *testing.T) {
	m := newMachine(t, "p")
	said := func(cwd, model string) string {
		return fmt.Sprintf(`{"cwd":%q,"message":{"role":"assistant","model":%q,"provider":"v"}}`, cwd, model)
	}
	turn := func(cwd, model string) string {
		return fmt.Sprintf(`{"type":"turn_context","payload":{"cwd":%q,"model":%q}}`, cwd, model)
	}
	check := func(agent Name, dir, want string) {
		t.Helper()
		if got, _ := ActiveModel(t.Context(), agent, dir); got != want {
			t.Errorf("%s in %s: got %q, want %q", agent, dir, got, want)
		}
	}
	check(ClaudeCode, m.project, "")
	m.claude("pinned", said(m.project, "pinned"))
	m.claude("big", said(m.project, "first"), m.paste(strings.Repeat("x", 2<<20)), said(m.project, "last"), said(m.project, "<synthetic>"))
	m.claude("twin", said(m.project+"-twin", "twin"))
	m.pi("s", said("", "deepseek-v4"))
	m.write(".codex/sessions/2026/01/01/rollout-1-abc.jsonl", turn(m.project, "old"))
	m.write(".codex/sessions/2026/01/02/rollout-2-def.jsonl", turn(m.project, "a"), turn(m.project, "b"))
	m.write(".codex/sessions/2026/01/03/rollout-3-ghi.jsonl", turn(m.project+"2", "elsewhere"))

	check(ClaudeCode, m.project, "last")
	check(ClaudeCode, filepath.Join(m.project, "sub"), "last")
	check(Pi, m.project, "deepseek-v4")
	check(Codex, m.project, "b")
	t.Setenv("CLAUDE_CODE_SESSION_ID", "pinned")
	t.Setenv("CODEX_THREAD_ID", "abc")
	check(ClaudeCode, m.project, "pinned")
	check(Codex, m.project, "old")
}

func TestNamedByCommand(t *testing.T) {
	for command, want := range map[string]Name{
		"/usr/bin/claude -p":                 ClaudeCode,
		"node --no-warnings /opt/bin/pi":     Pi,
		"bun run /x/opencode.js":             OpenCode,
		"codex":                              Codex,
		"vim claude":                         "",
		"node server.js --name claude":       "",
		"/home/claude/bin/bash -c something": "",
	} {
		if got := namedByCommand(strings.Fields(command)); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestSignIns(t *testing.T) {
	m := newMachine(t, "p")
	sees := func(name string) bool { return strings.HasPrefix(name, "grok-4") }
	check := func(got []Model, want ...Model) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	check(CodexModels())
	m.write(".codex/auth.json", "{}")
	check(CodexModels(), Model{})
	m.write(".codex/config.toml", `model_provider = "deepseek"`)
	check(CodexModels())
	catalog, _ := json.Marshal(m.write("models.json",
		`{"models":[{"slug":"a","input_modalities":["text"]},{"slug":"b","input_modalities":["text","image"]}]}`))
	m.write(".codex/config.toml", `model_provider = "x"`, "model_catalog_json = "+string(catalog))
	check(CodexModels(), Model{ID: "b"})

	m.write(".grok/auth.json", "{}")
	check(GrokModels(sees))
	m.write(".grok/auth.json", `{"user":{}}`)
	check(GrokModels(sees), Model{})
	m.write(".grok/models_cache.json", `{"models":{"grok-3":{},"grok-4.5":{}}}`)
	check(GrokModels(sees), Model{ID: "grok-4.5"})

	m.write(".pi/agent/auth.json", `{"a":{"type":"api_key"}}`)
	m.write(".pi/agent/models-store.json", `{"version":1,"b":{"models":[{"id":"out","provider":"b","input":["image"]}]},
		"a":{"models":[{"id":"text","provider":"a","input":["text"]},{"id":"eye","provider":"a","api":"x","baseUrl":"u","input":["image"]}]}}`)
	check(PiModels(), Model{"eye", "a", "x", "u", true})
}
