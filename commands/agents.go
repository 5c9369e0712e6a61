package commands

import (
	"slices"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/acp"
	"pillion/engines/prose"
)

// maxDetail is how much of an agent's description of a model, mode or command a picker gets.
const maxDetail = 120

// addAgents adds the installed agents, and the models, modes and commands of those that have run.
func (c *Choices) addAgents(e *project.Env) {
	c.AgentSlashes = AgentSlashes(e)
	usual, _, _ := strings.Cut(e.Config.Agents.Default, ":")
	for _, agent := range e.Config.Agents.Installed() {
		at := len(c.Answerers)
		if strings.EqualFold(agent.Name, usual) {
			at = 0
		}
		c.Answerers = slices.Insert(c.Answerers, at, Answerer{Label: agent.Name, Detail: agent.Title + ", an agent", Agent: agent.Name})
	}
	for _, agent := range chat.RunningAgents(e) {
		for _, model := range agent.Models.Choices {
			c.Answerers = append(c.Answerers, Answerer{
				Label: agent.Name + "/" + model.ID, Detail: detailOf(model), Agent: agent.Name, Model: model.ID,
			})
		}
		for _, mode := range agent.Modes.Choices {
			name := agent.Name + ":" + mode.ID
			c.Answerers = append(c.Answerers, Answerer{Label: name, Detail: "mode " + detailOf(mode), Agent: name})
		}
	}
}

func detailOf(choice acp.Choice) string {
	return prose.Line(strings.TrimSuffix(choice.Name+": "+choice.Description, ": "), maxDetail)
}

// AgentSlashes returns the commands of the agents that have run, each after its agent's name, as in /claude:review.
func AgentSlashes(e *project.Env) (list Slashes) {
	for _, agent := range chat.RunningAgents(e) {
		for _, command := range agent.Commands {
			list = append(list, agentSlash(agent.Name+":"+command.ID, prose.Line(command.Description, maxDetail)))
		}
	}
	return list
}

func agentSlash(name, help string) Slash {
	agent, command, _ := strings.Cut(name, ":")
	action := func(c ChatState, input string) (Action, error) {
		if picked, _, _ := strings.Cut(c.Answerer.Agent, ":"); picked != agent {
			c.Answerer = Answerer{Agent: agent}
		}
		return c.Ask(chat.AskArgs{Prompt: strings.TrimSpace("/" + command + " " + input)}), nil
	}
	return Slash{Name: name, Argument: "[INPUT]", Help: help, action: action}
}
