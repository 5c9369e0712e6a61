package doctor

import (
	"errors"
	"strings"

	"pillion/commands/project"
	"pillion/engines/acp"
)

const agentSection = "Agents"

// agentFindings lists the agents that are installed, or that the user means to use. It starts none.
func agentFindings(e *project.Env) []Finding {
	settings := e.Config.Agents
	usual, _, _ := strings.Cut(settings.Default, ":")
	var findings []Finding
	if _, err := settings.Find(usual); err != nil && usual != "" && usual != acp.Own {
		findings = append(findings, Finding{
			Section: agentSection, Name: "default", Enabled: true, Broken: true, Detail: err.Error(),
			Source: e.Config.Source("default-agent").String(), Fix: "correct it with `pillion config edit`",
		})
	}
	for _, agent := range settings.Offered() {
		_, configured := settings.Agents[agent.Name]
		isDefault := strings.EqualFold(agent.Name, usual)
		f := agentFinding(agent)
		f.Broken = !f.Ready && (configured || isDefault)
		if isDefault {
			f.Source = e.Config.Source("default-agent").String()
			f.Detail = "the default; " + f.Detail
		}
		if f.Ready || f.Broken || agent.LacksAdapter() {
			findings = append(findings, f)
		}
	}
	return findings
}

func agentFinding(agent acp.Agent) Finding {
	f := Finding{Section: agentSection, Name: agent.Name, Enabled: true}
	program, err := agent.Program()
	if err == nil {
		_, err = agent.Variables()
	}
	if missing, ok := errors.AsType[*acp.ProgramError](err); ok {
		f.Detail, f.Fix = missing.Problem, missing.Fix
		return f
	}
	if err != nil {
		f.Detail = err.Error()
		return f
	}
	f.Ready, f.Detail = true, program+"; whether it is signed in was not checked"
	return f
}
