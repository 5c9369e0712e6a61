package commands

import (
	"context"

	"pillion/commands/project"
	"pillion/engines/search"
)

// SearchResult is the result of Search and of Fetch.
type SearchResult = search.Result

// SearchArgs are the arguments of Search.
type SearchArgs struct {
	Query      string   `json:"query"`
	Source     string   `json:"source,omitempty" jsonschema:"web, x or web,x"`
	Sites      []string `json:"sites,omitempty" jsonschema:"host names to keep to"`
	Since      string   `json:"since,omitempty" jsonschema:"day, week, month, year, 10d or 2026-01-31"`
	MaxResults int      `json:"maxResults,omitempty"`
	Read       int      `json:"read,omitempty" jsonschema:"also return the matching sections of this many top pages"`
	// Options choose where data goes and what runs, so only flags set them.
	Options search.Options `json:"-"`
}

// Search searches the web, X or both.
func Search(ctx context.Context, e *project.Env, args SearchArgs) (*SearchResult, error) {
	return e.Searcher().Search(ctx, search.Query{
		Text: args.Query, Sources: args.Source, Sites: args.Sites, Since: args.Since, MaxResults: args.MaxResults, Read: args.Read,
		Options: args.Options,
	})
}

// FetchArgs are the arguments of Fetch.
type FetchArgs struct {
	URL    string `json:"url"`
	Query  string `json:"query,omitempty" jsonschema:"keep only the sections about this"`
	Offset int    `json:"offset,omitempty"`
	// MaxChars is search.DefaultMaxChars when nil. Zero means all.
	MaxChars *int `json:"maxChars,omitempty" jsonschema:"0 means all"`
	// Options choose where data goes and what runs, so only flags set them.
	Options search.Options `json:"-"`
}

// Fetch reads a page.
func Fetch(ctx context.Context, e *project.Env, args FetchArgs) (*SearchResult, error) {
	req := search.Request{
		URL: args.URL, Focus: args.Query, Offset: args.Offset, MaxChars: search.DefaultMaxChars,
		Options: args.Options,
	}
	if args.MaxChars != nil {
		req.MaxChars = *args.MaxChars
	}
	return e.Searcher().Fetch(ctx, req)
}
