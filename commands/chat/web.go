package chat

import (
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
)

// webTools returns the agent's web tools, and has the turn's proposal cite what
// they were used for.
func (t *turn) webTools(gate *policy.Gate) []tools.Tool {
	client := t.Searcher()
	client.Settings = client.Settings.With(t.Config.ModsSettings)
	given := []string{t.args.Prompt, t.args.Input}
	if t.session != nil {
		for _, earlier := range t.session.Turns {
			given = append(given, earlier.Prompt)
		}
	}
	t.web = tools.NewWeb(client, gate, strings.Join(given, "\n"))
	return t.web.Tools()
}
