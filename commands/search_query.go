package commands

import (
	"errors"
	"strings"

	"pillion/commands/project"
)

// errNothingPublic is the error for a text of which nothing may be sent.
var errNothingPublic = errors.New("nothing is left to search for without the local paths, ids and private names; give a query")

// text returns what is sent to the engines: the query as it was given, and the
// part of the error that is fit to leave the machine, with its library's version.
func (a SearchArgs) text(e *project.Env) (string, error) {
	if strings.TrimSpace(a.Error) == "" {
		return a.Query, nil
	}
	cleaned := e.Libraries(a.File).Query(a.Error, e.Origin(a.File, a.Line, a.lastLine))
	if cleaned == "" {
		return "", errNothingPublic
	}
	return strings.TrimSpace(a.Query + " " + cleaned), nil
}
