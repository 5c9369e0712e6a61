package chat

import (
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/deps"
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
	t.web.Prepare = t.prepareQuery
	return t.web.Tools()
}

// prepareQuery keeps the project's paths and private names out of a query that
// the model wrote. If the turn is about an error or a selection, the query also
// gets the library concerned, and the note says where that is installed.
func (t *turn) prepareQuery(query string) (sent, note string) {
	place := t.args.Place
	libraries := t.Libraries(place.Path)
	origin, subject := deps.Origin{}, ""
	switch {
	case len(place.Diagnostics) > 0:
		problem := place.Diagnostics[0]
		origin, subject = t.Origin(place.Path, problem.Line, problem.Line), problem.Message
		sent = libraries.Scrub(query)
	case place.Selects && place.Lines != nil:
		origin = t.Origin(place.Path, place.Lines.First, place.Lines.Last)
		sent = libraries.Scrub(query)
	default:
		sent = strings.TrimSpace(libraries.Conceal(query))
	}
	if sent != "" && origin.Path != "" {
		sent = libraries.WithLibrary(sent, subject, origin)
	}
	if sent != query {
		note = "[Searched for: " + sent + "]\n"
	}
	library, found := libraries.Library(subject+"\n"+query, origin)
	if folders := libraries.FoldersOf(library); found && len(folders) > 0 {
		note += "[The project's " + library.String() + " can be read and searched in " + strings.Join(folders, ", ") + "]\n"
	}
	return sent, note
}
