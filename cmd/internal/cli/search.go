package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pillion/commands"
	"pillion/commands/config"
	"pillion/engines/search"
)

type searchFlags struct {
	search   commands.SearchArgs
	fetch    commands.FetchArgs
	options  search.Options
	timeout  string
	maxChars int
	output   string
	json     bool
}

func newSearchCommand(a *app) *cobra.Command {
	var f searchFlags
	cmd := &cobra.Command{
		Use:   "search [URL] [QUERY…]",
		Short: commands.Summary("search") + ", or read a page",
		Example: `  pillion search current Go release
  pillion search -q "context deadline" --site go.dev --since year
  pillion search -u https://go.dev/ref/spec -q "type switches"`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, words []string) error {
			if a.tool == config.ModSearch && len(words) > 0 && words[0] == "search" {
				words = words[1:] // its default command, spelled out
			}
			result, err := f.run(cmd.Context(), a, words)
			return f.report(a, result, err)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.search.Query, "query", "q", "", "what to search for; with --url, which sections to keep")
	flags.StringVarP(&f.fetch.URL, "url", "u", "", "read this page")
	flags.StringVarP(&f.search.Source, "source", "s", "", "web, x or web,x (default x for a query about X, else web)")
	flags.StringArrayVar(&f.search.Sites, "site", nil, "keep to this `host` and its subdomains; repeatable")
	flags.StringVar(&f.search.Since, "since", "", "keep to the last day, week, month, year or 10d, or from a date on")
	flags.IntVar(&f.search.MaxResults, "max-results", search.DefaultMaxResults, "most results")
	flags.IntVar(&f.search.Read, "read", 0, "also show the matching sections of the first `N` results' pages")
	flags.IntVar(&f.fetch.Offset, "offset", 0, "start this many characters into the page")
	flags.IntVar(&f.maxChars, "max-chars", search.DefaultMaxChars, "most characters of the page; 0 means all")
	flags.StringVarP(&f.options.Engine, "engine", "e", "", "use only this engine: "+strings.Join(search.Names(), ", "))
	flags.StringVarP(&f.options.Model, "model", "m", "", "the model for antigravity-cli")
	flags.StringVar(&f.options.Prompt, "prompt", "", "further instructions for antigravity-cli and grok-cli")
	flags.StringVar(&f.options.Workdir, "workdir", "", "the `folder` that those two run in (default a new, empty one)")
	flags.StringVar(&f.timeout, "timeout", strconv.FormatInt(search.DefaultTimeout.Milliseconds(), 10), "each attempt's `time`, in milliseconds or with a unit: 5s")
	flags.BoolVar(&f.options.AllowPrivate, "allow-private-network", false, "let the local reader reach private addresses")
	flags.StringVarP(&f.output, "output", "o", "", "also write the JSON to this `file`")
	flags.BoolVar(&f.json, "json", false, "print JSON on a terminal too, and errors as JSON")
	return cmd
}

func (f *searchFlags) run(ctx context.Context, a *app, words []string) (*commands.SearchResult, error) {
	if err := f.complete(words); err != nil {
		return nil, err
	}
	env, err := a.env("")
	if err != nil {
		return nil, err
	}
	if f.fetch.URL != "" {
		return commands.Fetch(ctx, env, f.fetch)
	}
	return commands.Search(ctx, env, f.search)
}

// complete takes in the bare arguments, and checks the flags.
func (f *searchFlags) complete(words []string) (err error) {
	if len(words) > 0 && f.fetch.URL == "" && search.IsURL(words[0]) {
		f.fetch.URL, words = words[0], words[1:]
	}
	switch {
	case len(words) > 0 && f.search.Query != "":
		return usageError("both --query and the words %q were given; put the whole query in quotes", strings.Join(words, " "))
	case len(words) == 0 && f.search.Query == "" && f.fetch.URL == "":
		return usageError("give a query (-q) or a URL (-u)")
	case f.search.MaxResults <= 0:
		return usageError("--max-results must be a positive number")
	case f.fetch.URL != "" && (len(f.search.Sites) > 0 || f.search.Since != ""):
		return usageError("--site and --since apply to a search, not to a page")
	case f.fetch.URL == "" && (f.fetch.Offset != 0 || f.maxChars != search.DefaultMaxChars):
		return usageError("--offset and --max-chars apply to a page, not to a search")
	}
	if f.options.Timeout, err = time.ParseDuration(f.timeout + "ms"); err != nil || strings.Trim(f.timeout, "0123456789.") != "" {
		f.options.Timeout, err = time.ParseDuration(f.timeout)
	}
	if err != nil || f.options.Timeout <= 0 {
		return usageError("--timeout %q is not a positive time; give milliseconds, or a unit as in 5s", f.timeout)
	}
	f.search.Query, f.search.Options = cmp.Or(f.search.Query, strings.Join(words, " ")), f.options
	f.fetch.Query, f.fetch.MaxChars, f.fetch.Options = f.search.Query, &f.maxChars, f.options
	return nil
}

// report prints what there is. Without --json an error leaves stdout empty, as
// scripts written for ModSearch expect.
func (f *searchFlags) report(a *app, result *commands.SearchResult, err error) error {
	if errors.Is(err, search.ErrUsage) {
		err = exitError{exitUsage, err}
	}
	if result != nil {
		if a.tool == config.ModSearch {
			err = nil // with two sources, its scripts read each entry's status instead
		}
		// The result is printed even if the file cannot be written: it cost quota.
		return errors.Join(err, saveJSON(f.output, result), a.print(result, f.json))
	}
	failure, ok := errors.AsType[*search.Failure](err)
	if !ok {
		failure = &search.Failure{}
	}
	if !f.json {
		for _, warning := range failure.Warnings {
			a.host.Warn(warning)
		}
		if a.tool == config.ModSearch {
			return fmt.Errorf("%w\nKnown engines: %s", err, strings.Join(search.Names(), ", "))
		}
		return err
	}
	return errors.Join(err, a.printJSON(struct {
		Error    string           `json:"error"`
		Warnings []string         `json:"warnings"`
		Attempts []search.Attempt `json:"attempts"`
	}{message(err), append([]string{}, failure.Warnings...), append([]search.Attempt{}, failure.Attempts...)}))
}
