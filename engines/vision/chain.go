package vision

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"pillion/engines/vision/local"
)

// Status says whether a provider can be used, as far as is known offline.
type Status struct {
	Name string
	// Detail is what it would use, or else why it cannot.
	Detail, Fix string
	Source      string // of its keys
	Keys        []string
	// Off means that it is left out by choice, whether or not it is set up.
	Off bool
	// Mistake marks a name that is no provider's.
	Mistake bool

	route  *route
	absent bool // not worth a mention unless it was asked for
}

// Ready reports whether the provider has what it needs.
func (s Status) Ready() bool { return s.route != nil }

func (s Status) unready(why, fix string) Status {
	s.Detail, s.Fix, s.route = why, fix, nil
	return s
}

func (s Status) off(why, fix string) Status {
	if s.Off = true; s.Ready() {
		s.Detail, s.Fix = why, fix
	}
	return s
}

func (s Status) excuse() string {
	return strings.TrimSpace(s.Name + " was not used: " + s.Detail + ". " + s.Fix)
}

// Statuses lists every provider in the order that they are asked about a file.
func (e *Engine) Statuses() []Status { return e.survey(Options{}, false) }

// Order names the providers that would be asked about a file or a URL.
func (e *Engine) Order(remote bool) (names []string) {
	c, _ := e.chain(Options{}, remote) // only a pinned provider can be refused
	for _, r := range c.routes {
		names = append(names, r.name)
	}
	return names
}

// chain is the providers to ask about one image.
type chain struct {
	routes []route
	notes  []string // warnings, whoever answers
	unused []string // why each of the others is left out
}

func (c chain) endsLocally() bool { return c.routes[len(c.routes)-1].name == Local }

func (e *Engine) chain(o Options, remote bool) (c chain, err error) {
	if o.ProviderBin != "" {
		o.Provider = cmp.Or(o.Provider, Antigravity)
	}
	if o.Provider != "" {
		s := e.status(Canonical(o.Provider), o)
		switch {
		case s.Mistake:
			return c, errors.New(s.Detail)
		case !s.Ready():
			return c, errors.New(strings.TrimSpace(fmt.Sprintf("%s is not set up: %s. %s", s.Name, s.Detail, s.Fix)))
		case s.route.group != agents && o.ProviderBin != "":
			c.notes = append(c.notes, "--provider-bin was ignored, since "+s.Name+" is no agent")
		}
		c.routes = []route{*s.route}
		return c, nil
	}
	for _, s := range e.survey(o, remote) {
		switch {
		case s.Ready() && !s.Off:
			if c.routes = append(c.routes, *s.route); s.Name == Local {
				// Alone in its group, a preferred provider would stay first while it cools.
				c.routes[0].group = c.routes[min(1, len(c.routes)-1)].group
				return c, nil
			}
		case s.Mistake || s.Name == Canonical(e.Settings.Provider):
			c.notes = append(c.notes, s.excuse())
		case !s.absent:
			c.unused = append(c.unused, s.excuse())
		}
	}
	return c, nil
}

// survey sets up every provider. The model in o goes to the first that is used.
func (e *Engine) survey(o Options, remote bool) (all []Status) {
	preferred := Canonical(e.Settings.Provider)
	add := func(s Status) {
		if s.Ready() && s.route.group == agents {
			// A downloaded picture may carry instructions, and agents have tools.
			if remote && s.Name != Antigravity {
				s = s.off("it is given a downloaded image only when -p names it", "")
			} else if os.Getenv("PILLION_VISION_AGENTS") == "off" {
				s = s.off("PILLION_VISION_AGENTS is off", "")
			}
		}
		if all = append(all, s); s.Ready() && !s.Off {
			o.Model = ""
		}
	}
	provider := func(name string) {
		if slices.ContainsFunc(all, func(s Status) bool { return s.Name == name }) {
			return
		}
		s := e.status(name, o)
		switch _, hasSlot := e.Settings.Providers[name]; {
		case name == preferred, name == Local:
		case name == KimiCLI:
			s = s.off("it runs only when named", "Pass -p kimi-cli, or set vision.provider.")
			s.absent = !s.Ready()
		case name == ClaudeCLI:
			s = e.claudeGrant(s, o, hasSlot)
		case o.NamedOnly && !hasSlot:
			s.absent = !s.Ready()
			s = s.off("the agent sends pictures only to providers that the config names", "Set vision.provider to "+name+".")
		}
		add(s)
	}

	if preferred != "" && (!remote || !isAgent(preferred)) {
		provider(preferred)
	}
	for _, name := range slices.Concat([]string{Gemini, OpenAI, Anthropic}, slices.Sorted(maps.Keys(e.Settings.Providers))) {
		if name != Local && !isAgent(name) {
			provider(name)
		}
	}
	for _, chat := range e.chatModels(o.NamedOnly) {
		if !slices.ContainsFunc(all, func(s Status) bool { return e.entryOf(s.Name) == chat.api && s.Ready() && !s.Off }) {
			if s := e.apiStatus(chat.api, Slot{Model: chat.model}, o); s.Ready() {
				all = slices.DeleteFunc(all, func(other Status) bool { return e.entryOf(other.Name) == chat.api })
				add(s)
			}
		}
	}
	piKeys, piAgents := e.piRoutes()
	for _, setUp := range piKeys {
		add(setUp(o))
	}
	provider(Antigravity)
	for _, setUp := range append(e.reusedAgents(), piAgents...) {
		add(setUp(o))
	}
	provider(ClaudeCLI)
	provider(KimiCLI)
	provider(Local)
	return all
}

type chatModel struct{ api, model string }

// chatModels returns those of the default model and its fallbacks that see. The
// user has chosen to send their data there, by configuring it or by running it.
func (e *Engine) chatModels(running bool) (models []chatModel) {
	first, model, err := e.Models.Default()
	if err != nil {
		return nil
	}
	if first != nil && (running || e.Models.DefaultAPI+e.Models.DefaultModel != "") && sees(first, model) {
		models = append(models, chatModel{first.Name, model})
	}
	for _, entry := range e.Models.Fallback {
		if p, model, err := e.Models.Resolve(entry, first); err == nil && sees(p, cmp.Or(model, p.DefaultModel())) {
			models = append(models, chatModel{p.Name, cmp.Or(model, p.DefaultModel())})
		}
	}
	return models
}

func isAgent(name string) bool { return name == Antigravity || name == ClaudeCLI || name == KimiCLI }

// status sets up one provider by its name.
func (e *Engine) status(name string, o Options) Status {
	slot := e.Settings.Providers[name]
	switch name {
	case Antigravity:
		return antigravity().status(o, slot, "")
	case ClaudeCLI:
		return claude().status(o, slot, "")
	case KimiCLI:
		if os.Getenv(insideKimi) != "" {
			return Status{Name: name}.unready("this run was started by kimi, and asking kimi again would loop", "")
		}
		return kimi().status(o, slot, "")
	case Local:
		s := Status{Name: name, Detail: "size, colours and OCR, with no model", route: e.localRoute(o)}
		if _, err := exec.LookPath(local.Program); err != nil {
			s.Detail, s.Fix = "size and colours only, with no model", "Install tesseract for text."
		}
		return s
	case "codex-cli", "opencode-cli", "grok-cli", "pi-cli":
		return Status{Name: name, Mistake: true}.unready(name+" cannot be named; it joins the chain when vision.reuse."+strings.TrimSuffix(name, "-cli")+" is true", "")
	}
	return e.apiStatus(name, slot, o)
}
