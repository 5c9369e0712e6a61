package vision

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
)

// survey lists every provider in the order of the chain, and decides which of
// them may be asked.
type survey struct {
	engine *Engine
	// options loses its Model to the first provider that is used.
	options Options
	remote  bool // the picture may have been downloaded
	// selfHosted names the user's own server, once one is in the chain.
	selfHosted string
	statuses   []Status
}

// survey sets up every provider: first those that the config names, and then
// those that were only found on this machine.
func (e *Engine) survey(o Options, remote bool) []Status {
	v := &survey{engine: e, options: o, remote: remote}
	preferred := Canonical(e.Settings.Provider)
	if preferred != "" && (!remote || !isAgent(preferred)) {
		v.addNamed(preferred)
	}
	vendors := []string{Gemini, OpenAI, Anthropic}
	for _, name := range slices.Concat(vendors, slices.Sorted(maps.Keys(e.Settings.Providers))) {
		_, hasSlot := e.Settings.Providers[name]
		if hasSlot && name != Local && !isAgent(name) {
			v.addNamed(name)
		}
	}
	for _, chat := range e.chatModels(o.NamedOnly) {
		v.addChatModel(chat)
	}
	for _, name := range vendors {
		if !v.usesEntry(e.entryOf(name)) {
			v.addNamed(name)
		}
	}
	piKeys, piAgents := e.piRoutes()
	for _, setUp := range piKeys {
		v.add(setUp(v.options))
	}
	v.addNamed(Antigravity)
	for _, setUp := range append(e.reusedAgents(), piAgents...) {
		v.add(setUp(v.options))
	}
	v.addNamed(ClaudeCLI)
	v.addNamed(KimiCLI)
	v.addNamed(Local)
	return v.statuses
}

// add appends a provider, after the rules that hold for every agent.
func (v *survey) add(s Status) {
	if s.usable() && s.route.group == agents {
		// A downloaded picture may carry instructions, and agents have tools.
		if v.remote && s.Name != Antigravity {
			s = s.off("it is given a downloaded image only when -p names it", "")
		} else if os.Getenv("PILLION_VISION_AGENTS") == "off" {
			s = s.off("PILLION_VISION_AGENTS is off", "")
		}
	}
	v.statuses = append(v.statuses, s)
	if !s.usable() {
		return
	}
	v.options.Model = ""
	if s.route.selfHosted {
		v.selfHosted = cmp.Or(v.selfHosted, s.Name)
	}
}

// addNamed adds the provider of that name, unless it is there already.
func (v *survey) addNamed(name string) {
	if slices.ContainsFunc(v.statuses, func(s Status) bool { return s.Name == name }) {
		return
	}
	settings := v.engine.Settings
	s := v.engine.status(name, v.options)
	_, hasSlot := settings.Providers[name]
	inConfig := hasSlot || name == Canonical(settings.Provider)
	if name == ClaudeCLI {
		s = v.engine.applyClaudeGrant(s)
		inConfig = inConfig || settings.Reuse.Claude != nil
	}
	switch {
	case name == KimiCLI && name != Canonical(settings.Provider):
		s = s.off("it runs only when named", "Pass -p kimi-cli, or set vision.provider.")
		s.absent = !s.Ready()
	case !inConfig && name != Local:
		s = v.limitFound(s)
	}
	v.add(s)
}

// limitFound leaves out a provider that the config does not name, wherever its
// use would surprise the user.
func (v *survey) limitFound(s Status) Status {
	nameIt := "Name it in vision.provider or vision.providers."
	switch {
	case v.options.NamedOnly:
		s.absent = !s.Ready()
		return s.off("the agent sends pictures only to providers that the config names", "Set vision.provider to "+s.Name+".")
	case !s.Ready():
		return s
	case s.route.unconfined:
		return s.off("it can run commands and change files, so it runs only when named", nameIt)
	case v.selfHosted != "":
		return s.off(v.selfHosted+" is your own server, so only providers that the config names follow it", nameIt)
	}
	s.route.selfHosted = false // an address in the environment is no choice of the user's for pictures
	return s
}

// addChatModel adds a chat model, unless its API is in the chain already.
func (v *survey) addChatModel(chat chatModel) {
	if v.usesEntry(chat.api) {
		return
	}
	s := v.engine.apiStatus(chat.api, Slot{Model: chat.model}, v.options)
	if s.Ready() {
		v.statuses = slices.DeleteFunc(v.statuses, func(other Status) bool { return v.engine.entryOf(other.Name) == chat.api })
		v.add(s)
	}
}

// usesEntry reports whether the chain so far draws on an apis entry.
func (v *survey) usesEntry(entry string) bool {
	return slices.ContainsFunc(v.statuses, func(s Status) bool { return s.usable() && v.engine.entryOf(s.Name) == entry })
}

func isAgent(name string) bool { return name == Antigravity || name == ClaudeCLI || name == KimiCLI }

type chatModel struct{ api, model string }

// chatModels returns those of the default model and its fallbacks that see. The
// user has chosen to send their data there, by configuring it or by running it.
func (e *Engine) chatModels(running bool) (models []chatModel) {
	first, model, err := e.Models.Default()
	if err != nil {
		return nil
	}
	if first != nil && sees(first, model) {
		_, hasEntry := e.Models.APIs[first.Name]
		if running || hasEntry || e.Models.DefaultAPI != "" || e.Models.DefaultModel != "" {
			models = append(models, chatModel{first.Name, model})
		}
	}
	for _, entry := range e.Models.Fallback {
		p, model, err := e.Models.Resolve(entry, first)
		if err != nil {
			continue
		}
		model = cmp.Or(model, p.DefaultModel())
		if sees(p, model) {
			models = append(models, chatModel{p.Name, model})
		}
	}
	return models
}

// withChatAPI returns the engine with default-api set to where the default model
// runs. One that is named without an API may be on a local server.
func (e *Engine) withChatAPI(ctx context.Context) *Engine {
	if e.Models.DefaultAPI != "" || !namedLikeVision(e.Models.DefaultModel) {
		return e
	}
	api, model, err := e.Models.Locate(ctx)
	if err != nil {
		return e
	}
	located := *e
	located.Models.DefaultAPI = api
	located.Models.DefaultModel = model
	return &located
}
