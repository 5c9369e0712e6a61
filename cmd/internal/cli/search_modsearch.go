package cli

import (
	"context"
	"fmt"
	"strings"

	"pillion/engines/search"
)

// runAsModSearch is the search command through a link named modsearch, whose scripts expect its habits.
func (f *searchFlags) runAsModSearch(ctx context.Context, a *app, words []string) error {
	if len(words) > 0 && words[0] == "search" {
		words = words[1:] // its default command, spelled out
	}
	result, err := f.run(ctx, a, words)
	if result != nil {
		return f.report(a, result, nil) // with two sources, its scripts read each entry's status
	}
	err = f.report(a, nil, err)
	if f.json {
		return err
	}
	return fmt.Errorf("%w\nKnown engines: %s", err, strings.Join(search.Names(), ", "))
}
