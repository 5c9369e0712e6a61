package commands

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/engines/search"
)

func init() {
	declare(spec[SearchArgs, *SearchResult]{
		Verb:    Verb{Name: "search", Summary: "Search the web or X", Fronts: LSP | MCP, Bare: "query", ReadOnly: true, OpenWorld: true},
		Instead: readInstead, Resolve: (*SearchArgs).resolve, Run: Search,
		Describe: func(r *SearchResult, title string) Outcome { return lookedUp("results", title, r, linksOf(r)) },
	})
	declare(spec[FetchArgs, *SearchResult]{
		Verb: Verb{
			Name: "fetch", Summary: "Read a web page, PDF or text as Markdown", Fronts: LSP | MCP, Bare: "url",
			ReadOnly: true, OpenWorld: true,
		},
		Resolve: (*FetchArgs).resolve, Run: Fetch,
		Describe: func(r *SearchResult, title string) Outcome { return lookedUp("page", title, r, nil) },
	})
}

// takePlace fills in what the user is looking at, unless the arguments say what to search for.
func (a *SearchArgs) takePlace(place project.Place) {
	a.Query = strings.TrimSpace(a.Query)
	switch {
	case a.Query != "" || a.Error != "":
	case place.Comment != nil:
		a.Query = place.Comment.Prompt
	case len(place.Diagnostics) > 0:
		problem := place.Diagnostics[0]
		a.Error, _, _ = strings.Cut(strings.TrimSpace(problem.Message), "\n")
		a.Query, a.Line = place.Language, problem.Line
	case search.IsURL(place.Selection):
		a.Query = strings.TrimSpace(place.Selection)
	default:
		a.Error = strings.TrimSpace(place.Selection)
	}
	a.File = cmp.Or(a.File, place.Path)
	if a.Line == 0 && place.Lines != nil {
		a.Line, a.lastLine = place.Lines.First, place.Lines.Last
	}
}

func (a *SearchArgs) resolve(place project.Place) (title string, err error) {
	a.takePlace(place)
	if a.Query == "" && a.Error == "" {
		return "", errors.New(`say what to search for: pillion.search "…"`)
	}
	return prose.Line(a.Query+" "+a.Error, 300), nil
}

// readInstead takes an address in an editor's one search box as a wish to read it. A script has fetch for that.
func readInstead(a *SearchArgs, place project.Place) (verb string, args any) {
	asked := *a
	asked.takePlace(place)
	if place.InEditor && search.IsURL(asked.Query) {
		return "fetch", &FetchArgs{URL: asked.Query, Options: a.Options}
	}
	return "", nil
}

func (a *FetchArgs) resolve(place project.Place) (title string, err error) {
	if strings.TrimSpace(a.URL) == "" {
		return "", errors.New(`say what to read: pillion.fetch "https://…"`)
	}
	if place.InEditor && a.MaxChars == nil && a.Query == "" {
		a.MaxChars = new(0) // a buffer has room for the whole page
	}
	return a.URL, nil
}

func linksOf(r *SearchResult) (links []event.Link) {
	for _, entry := range r.Results {
		for _, item := range entry.Items {
			links = append(links, event.Link{Title: item.Title, URL: item.URL})
		}
	}
	return links
}

// SearchResult is the result of Search and of Fetch.
type SearchResult = search.Result

// SearchArgs are the arguments of Search.
type SearchArgs struct {
	Query      string   `json:"query,omitempty"`
	Source     string   `json:"source,omitempty" jsonschema:"web, x or web,x"`
	Sites      []string `json:"sites,omitempty" jsonschema:"host names to keep to"`
	Since      string   `json:"since,omitempty" jsonschema:"day, week, month, year, 10d or 2026-01-31"`
	MaxResults int      `json:"maxResults,omitempty"`
	Read       int      `json:"read,omitempty" jsonschema:"also return the matching sections of this many top pages"`
	// Error comes from the project, so only what is public in it is sent. File and Line say where it arose.
	Error string `json:"error,omitempty" jsonschema:"an error or code; paths and ids are dropped and the library's version added"`
	File  string `json:"file,omitempty" jsonschema:"where the error is"`
	Line  int    `json:"line,omitempty"`
	// Options choose where data goes and what runs, so only flags set them.
	Options search.Options `json:"-"`

	lastLine int // of a selection that starts at Line
}

// Search searches the web, X or both.
func Search(ctx context.Context, e *project.Env, args SearchArgs) (*SearchResult, error) {
	text, err := args.text(e)
	if err != nil {
		return nil, err
	}
	return e.Searcher().Search(ctx, search.Query{
		Text: text, Sources: args.Source, Sites: args.Sites, Since: args.Since, MaxResults: args.MaxResults, Read: args.Read,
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
