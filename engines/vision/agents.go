package vision

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pillion/engines/agentcli"
	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
)

// agent is a coding agent's CLI as a provider.
type agent struct {
	agentcli.Agent
	name    string
	model   string // by default; "" leaves it to the agent
	untimed bool   // ModLens reports no duration for it
}

func antigravity() agent {
	return agent{Agent: agentcli.Antigravity(), name: Antigravity, model: "gemini-3.6-flash-low"}
}

func claude() agent   { return agent{Agent: agentcli.Claude(), name: ClaudeCLI, model: "haiku"} }
func kimi() agent     { return agent{Agent: agentcli.Kimi(), name: KimiCLI, untimed: true} }
func codex() agent    { return agent{Agent: agentcli.Codex(), name: "codex-cli", untimed: true} }
func openCode() agent { return agent{Agent: agentcli.OpenCode(), name: "opencode-cli", untimed: true} }
func grok() agent     { return agent{Agent: agentcli.Grok(), name: "grok-cli", untimed: true} }
func pi() agent       { return agent{Agent: agentcli.Pi(), name: "pi-cli", untimed: true} }

// status sets the agent up. vendor is Pi's name for who serves the model.
func (a agent) status(o Options, slot Slot, vendor string) Status {
	s := Status{Name: a.name}
	installed, err := a.Find(o.ProviderBin)
	if err != nil {
		return s.unready(err.Error(), "")
	}
	s.route = &route{
		name: a.name, group: agents, model: cmp.Or(o.Model, slot.Model, a.model),
		grace: a.Grace, untimed: a.untimed, unconfined: !a.Confined, limits: picture.Portable(),
	}
	s.route.ask = func(ctx context.Context, q question) (reply, error) {
		if o.NamedOnly {
			q.Focus = ""
		}
		return askAgent(ctx, installed, agentcli.Request{Model: q.model, Vendor: vendor, Dir: o.Workdir, Timeout: o.Timeout}, q)
	}
	if o.ExtraBody != nil || slot.ExtraBody != nil {
		s.route.notes = append(s.route.notes, "extra-body was ignored, since "+a.name+" is no API")
	}
	s.Detail = cmp.Or(s.route.model, "its own choice of model") + " through " + installed.Program + "; the sign-in is not checked"
	return s
}

// askAgent gives the agent a prepared copy of the picture in a folder of its
// own, so that it sees neither the metadata nor the files around the original.
func askAgent(ctx context.Context, a agentcli.Agent, request agentcli.Request, q question) (reply, error) {
	dir, err := os.MkdirTemp("", "pillion-see-")
	if err != nil {
		return reply{}, err
	}
	defer os.RemoveAll(dir)
	request.Files, err = writeParts(dir, q.parts)
	if err != nil {
		return reply{}, err
	}
	if a.OpensFiles {
		q.Files = request.Files
	}
	q.Example = !a.TakesSchema
	request.Prompt = q.Prompt()
	request.Schema = string(report.Schema(false))
	request.Dir = cmp.Or(request.Dir, dir)

	r, err := a.Run(ctx, request)
	return reply{text: r.Text, truncated: r.Truncated, conversation: r.Conversation, seconds: r.Seconds, usage: r.Usage}, err
}

func writeParts(dir string, parts []picture.Part) (files []string, err error) {
	for i, part := range parts {
		file := filepath.Join(dir, fmt.Sprintf("image-%d.%s", i+1, strings.ToLower(string(part.Format))))
		if err := os.WriteFile(file, part.Data, 0o600); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
