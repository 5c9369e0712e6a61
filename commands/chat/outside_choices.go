package chat

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"pillion/commands/project"
	"pillion/engines/acp"
	"pillion/engines/llm"
)

// pickAgent settles who takes a turn, and notes that in its state. It returns
// an empty name for pillion's own agent, and any mode that follows a colon, as in "claude:plan".
func (t *turn) pickAgent() (name, mode string) {
	name, before := t.state.Agent, t.session.State
	switch {
	case t.args.Agent != "":
	case t.args.ModelIsSet:
		name = ""
	case name == "" && t.state.Model == "" && len(t.session.Turns) == 0:
		name = t.Config.Agents.Default
	}
	name, mode, _ = strings.Cut(strings.TrimSpace(name), ":")
	if entry, err := t.Config.Agents.Find(name); err == nil {
		name = entry.Name
	}
	t.state.Agent = name
	switch {
	case name != before.Agent:
		t.state.AgentSession, t.state.AgentMode = "", ""
		t.state.Model = t.args.Model
	case t.args.Model == "" && name != "" && name != acp.Own:
		t.state.Model = before.Model // picking a mode leaves the model
	}
	if name == acp.Own {
		return "", ""
	}
	return name, mode
}

// isOutside reports whether the turn's agent has tools of its own in place of pillion's.
func (t *turn) isOutside() bool {
	_, outside := t.agent.(*outsideAgent)
	return outside
}

// offeringAgents adds the installed agents to the error of a machine that has no model.
func (t *turn) offeringAgents(err error) error {
	if !errors.Is(err, llm.ErrNoModel) {
		return err
	}
	if advice := t.Config.Agents.Advice(); advice != "" {
		return fmt.Errorf("%w\n%s", err, advice)
	}
	return err
}

// RunningAgent is an outside agent that has been started in a project.
type RunningAgent struct {
	acp.Agent
	acp.Offer
}

// RunningAgents returns what each agent that has run in the project last offered, by name.
func RunningAgents(e *project.Env) []RunningAgent {
	r := runningAgents(e.Service)
	r.mu.Lock()
	defer r.mu.Unlock()
	var agents []RunningAgent
	started := r.byRoot[e.Workspace.Root()]
	for _, name := range slices.Sorted(maps.Keys(started)) {
		agents = append(agents, RunningAgent{started[name].entry, started[name].client.Offer()})
	}
	return agents
}

// agentList holds the latest client of each agent in each project.
type agentList struct {
	mu     sync.Mutex
	byRoot map[string]map[string]startedAgent
}

type startedAgent struct {
	entry  acp.Agent
	client *acp.Client
}

func runningAgents(s *project.Service) *agentList { return project.Part[agentList](s) }

func (r *agentList) add(root string, entry acp.Agent, client *acp.Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRoot == nil {
		r.byRoot = map[string]map[string]startedAgent{}
	}
	if r.byRoot[root] == nil {
		r.byRoot[root] = map[string]startedAgent{}
	}
	r.byRoot[root][entry.Name] = startedAgent{entry, client}
}

// Close implements io.Closer. The agents end with their conversations.
func (r *agentList) Close() error { return nil }
