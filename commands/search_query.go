package commands

import (
	"errors"
	"strings"

	"pillion/commands/project"
	"pillion/engines/deps"
)

// errNothingPublic is the error for a text of which nothing may be sent.
var errNothingPublic = errors.New("nothing is left to search for without the local paths, ids and private names; give a query")

// text returns what is sent to the engines: the query as it was given, and the
// part of the error that is fit to leave the machine, with its library's version.
func (a SearchArgs) text(e *project.Env) (string, error) {
	if strings.TrimSpace(a.Error) == "" {
		return a.Query, nil
	}
	origin := a.origin(e)
	cleaned := e.Libraries(origin.Path).Query(a.Error, origin)
	if cleaned == "" {
		return "", errNothingPublic
	}
	return strings.TrimSpace(a.Query + " " + cleaned), nil
}

// origin returns where the error arose: in the file that was given, or else in the first of the project's that it names.
func (a SearchArgs) origin(e *project.Env) deps.Origin {
	if a.File != "" {
		return e.Origin(a.File, a.Line, a.lastLine)
	}
	for _, place := range deps.Places(a.Error) {
		origin := e.Origin(place.Path, place.First, place.First)
		if origin.Source != "" {
			return origin
		}
	}
	return deps.Origin{}
}
