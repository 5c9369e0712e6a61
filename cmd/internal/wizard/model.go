package wizard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/llm"
	"pillion/engines/secret"
)

// other is the Value of a choice that leads to a question of its own.
const other = "\x00"

// anAgent starts the Value of a provider that is an outside agent.
const anAgent = "\x01"

// endpoint is the entry of apis that the wizard is filling in.
type endpoint struct {
	name string
	llm.API
}

func (w *wizard) provider(e endpoint) *llm.Provider {
	settings := w.cfg.Settings
	settings.APIs = map[string]llm.API{e.name: e.API}
	p, _ := settings.Provider(e.name) // a name in APIs always resolves
	return p
}

// chooseModel asks for a provider, its key and one of its models.
func (w *wizard) chooseModel() {
	var locals []llm.Local
	w.Working("Looking for local servers…", func(func(string)) { locals = w.cfg.FindLocal(w.ctx) })
	for w.Err() == nil {
		e, needsKey := w.chooseProvider(locals)
		if agent, isAgent := strings.CutPrefix(e.name, anAgent); isAgent {
			w.set(agent, "default-agent")
			return
		}
		models, ok := w.connect(&e, needsKey)
		if !ok {
			continue
		}
		model := w.pickModel(w.provider(e), models)

		if w.cfg.Agents.Default != "" {
			w.set(nil, "default-agent")
		}
		w.set(e.name, "default-api")
		w.set(model, "default-model")
		old := w.cfg.APIs[e.name]
		for _, f := range []struct{ key, old, now string }{
			{"api-type", old.Type, e.Type}, {"base-url", old.BaseURL, e.BaseURL},
			{"api-key", old.Key, e.Key}, {"api-key-env", old.KeyEnv, e.KeyEnv}, {"api-key-cmd", old.KeyCmd, e.KeyCmd},
		} {
			if f.now == "" && f.old != "" {
				w.set(nil, "apis", e.name, f.key)
			} else if f.now != f.old {
				w.set(f.now, "apis", e.name, f.key)
			}
		}
		return
	}
}

// chooseProvider lists what is running on this machine first.
func (w *wizard) chooseProvider(locals []llm.Local) (e endpoint, needsKey bool) {
	var choices []Choice
	running := map[string]endpoint{}
	for _, local := range locals {
		e := w.entryFor(local)
		if _, taken := running[e.name]; !taken {
			running[e.name] = e
			choices = append(choices, Choice{Value: e.name, Label: titleOf(w.provider(e)), Note: "running at " + local.BaseURL})
		}
	}
	for _, agent := range w.cfg.Agents.Installed() {
		choices = append(choices, Choice{Value: anAgent + agent.Name, Label: agent.Title, Note: "an installed agent, with its own sign-in"})
	}
	for _, name := range w.cfg.Names() {
		if _, listed := running[name]; !listed {
			p := w.provider(endpoint{name, w.cfg.APIs[name]})
			choice := Choice{Value: name, Label: titleOf(p)}
			if p.KeySource != "" {
				choice.Note = "has a key, from " + p.KeySource
			}
			choices = append(choices, choice)
		}
	}
	choices = append(choices, Choice{Value: other, Label: "Another endpoint"})

	initial := choices[0].Value
	if p, _, _ := w.cfg.Default(); p != nil {
		initial = p.Name
	}
	if agent := w.cfg.Agents.Default; agent != "" {
		initial = anAgent + agent
	}
	name := w.Select(Step{Title: "Provider", Help: w.missingAdapters()}, initial, choices...)
	if strings.HasPrefix(name, anAgent) {
		return endpoint{name: name}, false
	}
	if e, ok := running[name]; ok {
		return e, false
	}
	e = endpoint{name, w.cfg.APIs[name]}
	if name == other {
		e.name = w.Input(Step{Title: "Name", Help: "What to call it in --api and in your settings."}, "", w.freeName)
		e.Type = w.Select(Step{Title: "Protocol"}, "openai",
			Choice{Value: "openai", Label: "OpenAI", Note: "most gateways and local servers"},
			Choice{Value: "anthropic", Label: "Anthropic"},
			Choice{Value: "google", Label: "Gemini"},
			Choice{Value: "ollama", Label: "Ollama"})
	}
	e.BaseURL = w.chooseSite(e)
	if name == other || w.provider(e).BaseURL == "" {
		e.BaseURL = w.Input(Step{Title: "Base URL", Help: "Such as https://host/v1"}, "", func(text string) error {
			if !strings.Contains(text, "://") {
				return errors.New("start it with https:// or http://")
			}
			_, err := httpx.ParseURL(text)
			return err
		})
	}
	return e, w.provider(e).Type != "ollama"
}

// missingAdapters says what would add an agent of the user's to the providers.
func (w *wizard) missingAdapters() string {
	var lines []string
	for _, agent := range w.cfg.Agents.Offered() {
		if agent.LacksAdapter() {
			lines = append(lines, fmt.Sprintf("To use %s, first run: %s", agent.Title, agent.Install))
		}
	}
	return strings.Join(lines, "\n")
}

// chooseSite asks where the key is from, for a vendor that has a site in China and one outside, and returns the entry's base-url.
func (w *wizard) chooseSite(e endpoint) string {
	p := w.provider(e)
	china := p.Vendor.BaseURL
	international := p.Vendor.International.BaseURL
	isAtVendor := httpx.SameOrigin(p.BaseURL, china) || httpx.SameOrigin(p.BaseURL, international)
	isSetByVariable := slices.Contains(p.Vendor.URLVars, p.URLSource)
	if international == "" || !isAtVendor || isSetByVariable {
		return e.BaseURL
	}
	initial := china
	if httpx.SameOrigin(p.BaseURL, international) {
		initial = international
	}
	site := w.Select(Step{Title: "Site", Help: "A key works only at the site that made it."}, initial,
		Choice{Value: international, Label: "International", Note: p.Vendor.International.KeyPage},
		Choice{Value: china, Label: "Mainland China", Note: p.Vendor.KeyPage})
	if site == initial {
		return e.BaseURL
	}
	return site
}

// entryFor returns the entry that leads to a running server: the user's, or a
// new one under a name that is not taken.
func (w *wizard) entryFor(local llm.Local) endpoint {
	for _, name := range w.cfg.Names() {
		if e := (endpoint{name, w.cfg.APIs[name]}); httpx.SameOrigin(w.provider(e).BaseURL, local.BaseURL) {
			return e
		}
	}
	e := endpoint{local.Name, llm.API{Type: local.Type, BaseURL: local.BaseURL}}
	for n := 2; w.cfg.APIs[e.name].BaseURL != ""; n++ {
		e.name = fmt.Sprint(local.Name, n)
	}
	return e
}

func titleOf(p *llm.Provider) string {
	if p.Name == p.Vendor.Name {
		return p.Vendor.Title
	}
	return p.Name
}

func (w *wizard) freeName(name string) error {
	switch {
	case name == "" || strings.ContainsAny(name, "/. "):
		return errors.New("use one word, with no dot or slash")
	case slices.Contains(w.cfg.Names(), name):
		return errors.New("that name is taken")
	}
	return nil
}

// connect settles the key and lists the endpoint's models, which also proves
// the key. It reports false if the user would rather choose another provider.
func (w *wizard) connect(e *endpoint, needsKey bool) (models []string, ok bool) {
	for refused := false; w.Err() == nil; {
		if needsKey || refused {
			w.chooseKey(e, refused)
		}
		p := w.provider(*e)
		var err error
		w.Working("Asking "+secret.Scrub(p.BaseURL)+" for its models…", func(func(string)) { models, err = p.ListModels(w.ctx) })
		if err == nil {
			return models, true
		}
		w.Warn(errors.New(secret.Scrub(err.Error())))
		initial := "type"
		needsKey = false
		refused = failover.KindOf(err) == failover.Auth
		if refused || failover.KindOf(err) == failover.Unreachable {
			initial = "again"
		}
		switch w.Select(Step{Title: "No list of models"}, initial,
			Choice{Value: "again", Label: "Try again"},
			Choice{Value: "type", Label: "Go on without it"},
			Choice{Value: other, Label: "Choose another provider"}) {
		case "type":
			return nil, true
		case other:
			return nil, false
		}
	}
	return nil, false
}

func (w *wizard) chooseKey(e *endpoint, refused bool) {
	p := w.provider(*e)
	choices := []Choice{
		{Value: "paste", Label: "Paste a key", Note: "kept in the settings file, which only you can read"},
		{Value: "variable", Label: "Name a variable", Note: "your editor must be started with it too"},
	}
	initial := "paste"
	_, configured := w.cfg.APIs[e.name]
	switch {
	case p.KeySource != "" && !refused:
		initial = "keep"
		choices = slices.Insert(choices, 0, Choice{Value: "keep", Label: "Use " + p.KeySource})
	case p.KeySource == "" && p.Vendor.KeyVars == nil:
		choices = append(choices, Choice{Value: "keep", Label: "None"})
		if configured && !refused {
			initial = "keep"
		}
	}
	step := Step{Title: "Key"}
	if p.KeyPage() != "" {
		step.Help = "Keys are at " + p.KeyPage() + "."
	}

	switch w.Select(step, initial, choices...) {
	case "paste":
		e.Key, e.KeyEnv, e.KeyCmd = "pending", "", "" // a key of its own can change which URL applies
		e.Key = w.Secret(Step{Title: "API key", Help: "It is sent only to " + secret.Scrub(w.provider(*e).BaseURL)})
	case "variable":
		e.Key = ""
		e.KeyCmd = ""
		e.KeyEnv = w.Input(Step{Title: "Variable"}, cmp.Or(e.KeyEnv, cmp.Or(p.Vendor.KeyVars...)), isVariableName)
	}
}

func isVariableName(name string) error {
	if name == "" || os.Getenv(name) == "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return errors.New("give the variable's name, such as MY_API_KEY, not its value")
	}
	return nil
}

// downloads are models of Ollama's library that call tools, smallest first.
var downloads = []Choice{
	{Value: "qwen3:4b", Note: "about 3 GB; for small edits"},
	{Value: "qwen3:8b", Note: "about 5 GB"},
	{Value: "qwen3-coder:30b", Note: "about 19 GB; made for code"},
}

func (w *wizard) pickModel(p *llm.Provider, served []string) string {
	var choices []Choice
	names := slices.Concat(served, slices.Collect(maps.Keys(p.Models)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		choices = append(choices, Choice{Value: name, Label: name})
	}
	missing := func(model string) bool {
		return p.Type == "ollama" && !slices.Contains(served, model) && !slices.Contains(served, model+":latest")
	}
	for _, d := range downloads {
		if missing(d.Value) && !slices.Contains(names, d.Value) {
			choices = append(choices, Choice{Value: d.Value, Label: d.Value, Note: "download, " + d.Note})
		}
	}
	choices = append(choices, Choice{Value: other, Label: "Another model"})
	usual := p.DefaultModel()
	if p.Name == w.cfg.DefaultAPI {
		usual = cmp.Or(w.cfg.DefaultModel, usual)
	}

	for w.Err() == nil {
		model := other
		if len(choices) > 1 {
			model = w.Select(Step{Title: "Model"}, usual, choices...)
		}
		if model == other {
			model = w.Input(Step{Title: "Model name"}, usual, required)
		}
		if !missing(model) || w.pull(p, model) {
			return model
		}
	}
	return ""
}

// pull has Ollama download a model, and reports whether to go on with it.
func (w *wizard) pull(p *llm.Provider, model string) bool {
	var err error
	w.Working("Downloading "+model+"…", func(show func(string)) {
		err = p.Pull(w.ctx, model, func(progress llm.PullProgress) {
			if progress.Total > 0 {
				show(progressBar(model, progress.Completed, progress.Total))
			} else {
				show(model + ": " + terminal.OneLine(progress.Status))
			}
		})
	})
	if err == nil {
		return true
	}
	w.Warn(err)
	return w.Select(Step{Title: "Not downloaded"}, other,
		Choice{Value: other, Label: "Choose again"},
		Choice{Value: model, Label: "Keep it", Note: "run `ollama pull " + model + "` later"}) == model
}
