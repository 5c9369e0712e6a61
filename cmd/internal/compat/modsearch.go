package compat

import (
	"fmt"
	"strings"

	"pillion/commands"
	"pillion/engines/search"
)

// Search is the search command, in its two steps.
type Search struct {
	Run    func(words []string) (*commands.SearchResult, error)
	Report func(*commands.SearchResult, error) error
	JSON   bool
}

// AsModSearch runs the command with the habits that ModSearch's scripts expect.
func (s Search) AsModSearch(words []string) error {
	if len(words) > 0 && words[0] == "search" {
		words = words[1:] // its default command, spelled out
	}
	result, err := s.Run(words)
	if result != nil {
		return s.Report(result, nil) // with two sources, its scripts read each entry's status
	}
	err = s.Report(nil, err)
	if s.JSON {
		return err
	}
	return fmt.Errorf("%w\nKnown engines: %s", err, strings.Join(search.Names(), ", "))
}
