package vision

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"pillion/engines/agentcli"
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

// usable reports whether the provider is in the chain.
func (s Status) usable() bool { return s.Ready() && !s.Off }

// unready marks the provider as lacking something.
func (s Status) unready(why, fix string) Status {
	s.Detail = why
	s.Fix = fix
	s.route = nil
	return s
}

// off leaves the provider out. What it lacks, if anything, stays its reason.
func (s Status) off(why, fix string) Status {
	s.Off = true
	if s.Ready() {
		s.Detail = why
		s.Fix = fix
	}
	return s
}

func (s Status) whyUnused() string {
	return strings.TrimSpace(s.Name + " was not used: " + s.Detail + ". " + s.Fix)
}

// Statuses lists every provider in the order that they are asked about a file.
func (e *Engine) Statuses() []Status { return e.survey(Options{}, false) }

// Order names the providers that would be asked about a file or a URL.
func (e *Engine) Order(remote bool) (names []string) {
	for _, r := range e.fullChain(Options{}, remote).routes {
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

func (e *Engine) chain(o Options, remote bool) (chain, error) {
	if o.Provider == "" && o.ProviderBin == "" {
		return e.fullChain(o, remote), nil
	}
	s := e.status(Canonical(cmp.Or(o.Provider, Antigravity)), o)
	if s.Mistake {
		return chain{}, errors.New(s.Detail)
	}
	if !s.Ready() {
		return chain{}, errors.New(strings.TrimSpace(fmt.Sprintf("%s is not set up: %s. %s", s.Name, s.Detail, s.Fix)))
	}
	pinned := chain{routes: []route{*s.route}}
	if s.route.group != agents && o.ProviderBin != "" {
		pinned.notes = []string{"--provider-bin was ignored, since " + s.Name + " is no agent"}
	}
	return pinned, nil
}

// fullChain returns every usable provider up to the local one, which always answers.
func (e *Engine) fullChain(o Options, remote bool) (c chain) {
	for _, s := range e.survey(o, remote) {
		switch {
		case s.usable():
			c.routes = append(c.routes, *s.route)
		case s.Mistake || s.Name == Canonical(e.Settings.Provider):
			c.notes = append(c.notes, s.whyUnused())
		case !s.absent:
			c.unused = append(c.unused, s.whyUnused())
		}
		if s.Name == Local {
			break
		}
	}
	if len(c.routes) > 1 {
		// Alone in its group, a preferred provider would stay first while it cools.
		c.routes[0].group = c.routes[1].group
	}
	return c
}

// status sets up one provider by its name.
func (e *Engine) status(name string, o Options) Status {
	slot := e.Settings.Providers[name]
	switch name {
	case Antigravity:
		return antigravity().status(o, slot, "")
	case ClaudeCLI:
		return claude().status(o, slot, "")
	case KimiCLI:
		if os.Getenv(agentcli.InsideKimi) != "" {
			return Status{Name: name}.unready("this run was started by kimi, and asking kimi again would loop", "")
		}
		return kimi().status(o, slot, "")
	case Local:
		if !onPath(local.Program) {
			return Status{Name: name, Detail: "size and colours only, with no model", Fix: "Install tesseract for text.", route: e.localRoute(o)}
		}
		return Status{Name: name, Detail: "size, colours and OCR, with no model", route: e.localRoute(o)}
	case "codex-cli", "opencode-cli", "grok-cli", "pi-cli":
		grant := "vision.reuse." + strings.TrimSuffix(name, "-cli")
		return Status{Name: name, Mistake: true}.unready(name+" cannot be named; it joins the chain when "+grant+" is true", "")
	}
	return e.apiStatus(name, slot, o)
}
