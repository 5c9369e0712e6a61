package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision"
	vt "pillion/engines/vision/visiontest"
)

func TestTheConfiguredModelGoesBeforeAKeyInTheEnvironment(t *testing.T) {
	for name, settings := range map[string]func(url string) string{
		"the default model": func(url string) string {
			return "default-api: mine\ndefault-model: gpt-4o\napis: {mine: {base-url: " + url + "/v1}}"
		},
		"a model that is said to see": func(url string) string {
			return "default-model: eye\napis: {mine: {base-url: " + url + "/v1, models: {eye: {vision: true}}}}"
		},
		"a provider's settings": func(url string) string {
			return "vision: {providers: {openai: {base-url: " + url + "/v1, model: eye}}}"
		},
	} {
		t.Run(name, func(t *testing.T) {
			u, gemini := seer(t, map[string]string{"a.png": whitePNG})
			mine := llmtest.New(t, llmtest.Text(vt.Answer), llmtest.Error(400, "out of memory"))
			u.configure(settings(mine.URL))
			u.run("see", "a.png").ok()
			// The server is the user's own, so not even its failure sends the picture elsewhere.
			wantIn(t, u.run("see", "a.png").exits(1, "out of memory").stdout, "your own server")
			if len(mine.Requests()) != 2 || len(gemini.Requests()) > 0 {
				t.Errorf("%d requests to the configured model, and %d to Gemini", len(mine.Requests()), len(gemini.Requests()))
			}
		})
	}
}

func TestSeeFailsWhenEveryModelDoes(t *testing.T) {
	u, _ := seer(t, map[string]string{"a.png": whitePNG}, llmtest.Always(llmtest.Error(400, "no pictures today")))
	for _, out := range []outcome{u.run("see", "a.png"), u.run("see", "--json", "a.png"), u.linked("modlens").run("-i", "a.png")} {
		var r vision.Result
		out.exits(1).decode(&r)
		wantIn(t, out.stderr, "gemini-api", "no pictures today")
		if r.Provider != "local" {
			t.Errorf("the report is %s's", r.Provider)
		}
	}

	nobody := newUser(t, map[string]string{"a.png": whitePNG})
	nobody.run("see", "a.png").ok()
	nobody.run("see", "-m", "gpt-4o", "a.png").exits(1, "no provider is set up to run gpt-4o")
}

func TestAnAgentThatCannotBeConfinedRunsOnlyWhenNamed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the agent is a shell script")
	}
	u := newUser(t, map[string]string{"a.png": whitePNG})
	ran := filepath.Join(u.home, "ran")
	script := "#!/bin/sh\n: >'" + ran + "'\nprintf '%s' '{\"structured_output\":" + vt.Answer + "}'\n"
	if err := os.WriteFile(filepath.Join(u.home, "agy"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "PATH="+u.home, "PILLION_VISION_AGENTS=")
	wantIn(t, u.run("see", "a.png").ok().stdout, "runs only when named")
	if _, err := os.Stat(ran); err == nil {
		t.Error("agy ran")
	}
	u.configure("vision: {provider: agy}")
	if r := u.run("see", "a.png").reading(); r.Provider != vision.Antigravity {
		t.Errorf("once named: %+v", r.Meta)
	}
}

func TestSeeReadsRunLengthBMPAndAVIF(t *testing.T) {
	testenv.Need(t, "avifdec")
	files := testenv.Corpus(t, "files")
	u, gemini := seer(t, nil, llmtest.Always(llmtest.Text(vt.Answer)))
	for i, name := range []string{"palette.bmp", "picture.avif"} {
		u.run("see", filepath.Join(files, name)).ok()
		if sent := gemini.Wait(i + 1).Last().Images; len(sent) != 1 || sent[0].MediaType != "image/png" {
			t.Errorf("%s was not sent as one PNG", name)
		}
	}
}
