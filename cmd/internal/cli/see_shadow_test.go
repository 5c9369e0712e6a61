package cli

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	vt "pillion/engines/vision/visiontest"
	"pillion/workspace/proposal"
)

const blue, red, green = "#1e64c8", "#c81e1e", "#1ea050"

func callTool(name string, args map[string]any) llmtest.Reply {
	return llmtest.Calls(llmtest.Call(name, args))
}

func recolour(from, to string) llmtest.Reply {
	return callTool("fs_replace", map[string]any{"path": "style.css", "old_text": from, "new_text": to})
}

// buttonColour returns the colour that a screenshot has where buttonStyle puts the button.
func buttonColour(t *testing.T, screenshot []byte) string {
	t.Helper()
	img, _, err := image.Decode(bytes.NewReader(screenshot))
	if err != nil {
		t.Fatal(err)
	}
	c := color.RGBAModel.Convert(img.At(140, 144)).(color.RGBA)
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// wantPictures checks a run's proposal. Each picture is written as its page, and the
// button's colour before and after, with nothing for a picture that is absent.
func wantPictures(t *testing.T, out outcome, want ...string) {
	t.Helper()
	var result struct{ Proposal proposal.Proposal }
	out.ok().decode(&result)
	colourIn := func(path string) string {
		if path == "" {
			return ""
		}
		data, _ := os.ReadFile(path)
		return buttonColour(t, data)
	}
	var got []string
	for _, p := range result.Proposal.Pictures {
		got = append(got, p.Page+" "+colourIn(p.Before)+" "+colourIn(p.After))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pictures are %q, want %q\n%s", got, want, out.stderr)
	}
}

func TestTheAgentSeesItsDraftAndTheProposalShowsIt(t *testing.T) {
	testenv.Need(t, "chromium")
	files := map[string]string{"index.html": buttonPage, "style.css": buttonStyle(blue)}
	u := newUser(t, files)
	model := u.model("", recolour(blue, red), callTool("see_image", map[string]any{"path": "index.html", "width": 400}),
		recolour(red, green), llmtest.Text("done"))
	// The last edit comes after the look, and the picture shows it all the same.
	wantPictures(t, u.run("ask", "--propose", "--json", "recolour the button"), "index.html "+blue+" "+green)
	seen := model.Wait(3).Last()
	wantIn(t, seen.Results[0].Text, "index.html, 400x800", "No console errors")
	if got := buttonColour(t, seen.Images[0].Data); got != red {
		t.Errorf("the model saw %s", got)
	}
	u.wantTree(files)

	model.Add(recolour(green, red), llmtest.Text("done"))
	wantPictures(t, u.run("ask", "-c", "--propose", "--json", "red after all"), "index.html "+blue+" "+red)
	shown := u.run("proposal", "show").ok()
	wantIn(t, shown.stderr+shown.stdout, "index.html before: ", "index.html after: ")
}

func TestATextOnlyModelBuildsAMockUpByComparing(t *testing.T) {
	testenv.Need(t, "chromium")
	u := newUser(t, nil)
	design := vt.Filled(400, 300, color.White)
	draw.Draw(design, image.Rect(40, 120, 240, 168), image.NewUniform(color.RGBA{0x1e, 0x64, 0xc8, 0xff}), image.Point{}, draw.Src)
	mockup := filepath.Join(u.home, "mockup.png")
	testenv.WriteFiles(t, u.home, map[string]string{"mockup.png": string(vt.PNG(design))})
	compare := callTool("see_image", map[string]any{"path": "new.html", "reference": mockup})
	model := u.model("",
		llmtest.Calls(
			llmtest.Call("fs_write_file",
				map[string]any{"path": "new.html", "content": "<link rel=stylesheet href=style.css><div class=buy></div>"}),
			llmtest.Call("fs_write_file", map[string]any{"path": "style.css", "content": buttonStyle(red)})),
		compare, recolour(red, blue), compare, llmtest.Text("done"))
	wantPictures(t, u.run("ask", "-m", "deepseek-chat", "--propose", "--json", "-i", mockup, "build this"), "new.html  "+blue)
	wantIn(t, model.Wait(1).Last().Text, "see_image", "reference")
	wantIn(t, model.Wait(3).Last().Results[0].Text, "x=40 y=120, 200x48 px, at `div.buy`: "+red+" where the reference has "+blue)
	wantIn(t, model.Wait(5).Last().Results[0].Text, "100.0% of the content matches")
}

func TestADraftsPageHasNoNetworkUnlessApproved(t *testing.T) {
	testenv.Need(t, "chromium")
	var hits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		hits.Add(1)
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, buttonStyle(blue))
	}))
	defer site.Close()
	u := newUser(t, map[string]string{"a.html": `<link rel=stylesheet href="` + site.URL + `/a.css"><div class=buy></div>`})
	const private = "search: {allow-private-network: true}\n"
	online := callTool("see_image", map[string]any{"path": "a.html", "network": true})
	model := u.model(private, callTool("see_image", map[string]any{"path": "a.html"}), callTool("see_image", map[string]any{"path": site.URL}),
		online, llmtest.Always(llmtest.Text("done")))
	wantIn(t, u.run("ask", "look").stderr, "approval")
	wantIn(t, model.Wait(2).Last().Results[0].Text, "The page has no network. If it needs 127.0.0.1")
	wantIn(t, model.Wait(3).Last().Results[0].Text, "nothing in the shadow listens")
	if hits.Load() > 0 {
		t.Fatal("the page reached the server")
	}

	model = u.model(private+"review-mode: never", online, llmtest.Text("done"))
	u.run("ask", "look").ok()
	if got := buttonColour(t, model.Wait(2).Last().Images[0].Data); got != blue {
		t.Errorf("with network, the button is %s", got)
	}
}

func TestAPictureInThePromptIsSentOnce(t *testing.T) {
	u := newUser(t, map[string]string{"form.png": whitePNG})
	model := u.model("", callTool("see_image", map[string]any{"path": "./form.png"}), llmtest.Text("done"))
	u.run("ask", "-i", "form.png", "what is this?").ok()
	sent := 0
	for _, m := range model.Wait(2).Messages {
		sent += len(m.Images)
	}
	if sent != 1 {
		t.Errorf("it was sent %d times", sent)
	}
	wantIn(t, model.Wait(2).Last().Results[0].Text, "not sent again")
}

func TestAViteAppIsChangedLookedAtAndProposed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the server would need approval in a shadow that is not sealed")
	}
	testenv.Need(t, "chromium")
	vite, err := filepath.EvalSymlinks(testenv.Need(t, "vite"))
	if err != nil {
		t.Fatal(err)
	}
	u := newUser(t, map[string]string{
		".gitignore": "node_modules\ndist\n", "package.json": `{"type":"module"}`, "style.css": buttonStyle(blue),
		"index.html": `<!doctype html><body><script type="module" src="/main.ts"></script>`,
		"main.ts":    "import './style.css'\nconst name: string = 'buy'\ndocument.body.innerHTML = `<button class=${name}></button>`\n",
	})
	u.other("cp").run("-a", filepath.Join(vite, "../../.."), "node_modules").ok()
	files := tree(t, u.dir)

	var url string
	model := u.model("", callTool("shell_run", map[string]any{"command": "node_modules/.bin/vite --port 0", "background": true}))
	script := []func() llmtest.Reply{
		func() llmtest.Reply { return recolour(blue, red) },
		func() llmtest.Reply { return callTool("see_image", map[string]any{"path": url}) },
		func() llmtest.Reply { return recolour(red, green) },
		func() llmtest.Reply {
			return callTool("shell_run", map[string]any{"command": "node_modules/.bin/vite build"})
		},
		func() llmtest.Reply { return callTool("see_image", map[string]any{"path": "dist/index.html"}) },
		func() llmtest.Reply { return llmtest.Text("done") },
	}
	var seen []string
	model.Add(llmtest.Always(llmtest.Func(func(req llmtest.Request) llmtest.Reply {
		for _, screenshot := range req.Last().Images {
			seen = append(seen, buttonColour(t, screenshot.Data))
			wantIn(t, req.Last().Results[0].Text, "No console errors")
		}
		url = regexp.MustCompile(`http://localhost:\d+/`).FindString(req.Body)
		if url == "" { // the server is still starting
			return callTool("shell_output", map[string]any{})
		}
		next := script[0]
		script = script[1:]
		return next()
	})))
	out := u.run("ask", "--propose", "--json", "recolour the button")
	model.Requests() // orders the handler's writes before our reads
	wantPictures(t, out, url+" "+blue+" "+green, "dist/index.html  "+green)
	if !slices.Equal(seen, []string{red, green}) {
		t.Errorf("the model saw %v", seen)
	}
	u.wantTree(files)
}

func TestAFilesQueryAndFragmentReachThePage(t *testing.T) {
	testenv.Need(t, "chromium")
	const page = "index.html?shop=1#/cart"
	files := map[string]string{
		"index.html": buttonPage + "<script>console.error('at ' + location.search + location.hash)</script>",
		"style.css":  buttonStyle(blue),
	}
	u, _ := seer(t, files, llmtest.Always(llmtest.Text(vt.Answer)))
	for _, source := range []string{page, "file://" + u.dir + "/" + page} {
		wantIn(t, strings.Join(u.run("see", "--page", source).reading().Page.ConsoleErrors, "\n"), "at ?shop=1#/cart")
	}

	u = newUser(t, files)
	model := u.model("", recolour(blue, red), callTool("see_image", map[string]any{"path": page}), llmtest.Text("done"))
	wantPictures(t, u.run("ask", "--propose", "--json", "recolour the button"), page+" "+blue+" "+red)
	wantIn(t, model.Wait(3).Last().Results[0].Text, "at ?shop=1#/cart")
}
