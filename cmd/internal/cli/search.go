package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/compat"
	"pillion/cmd/internal/exit"
	"pillion/commands"
	"pillion/commands/config"
	"pillion/engines/search"
)

// pageMemory is how large the heap may grow while one page is read, before garbage is collected.
const pageMemory = 512 << 20

type searchFlags struct {
	search   commands.SearchArgs
	fetch    commands.FetchArgs
	options  search.Options
	timeout  string
	maxChars int
	file     string // PATH or PATH:LINE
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
  go build ./... 2>&1 | pillion search --error - --read 3
  pillion search -u https://go.dev/ref/spec -q "type switches"`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, words []string) error {
			run := func(words []string) (*commands.SearchResult, error) { return f.run(cmd.Context(), a, words) }
			report := func(result *commands.SearchResult, err error) error { return f.report(a, result, err) }
			if a.tool == config.ModSearch {
				return compat.Search{Run: run, Report: report, JSON: f.json}.AsModSearch(words)
			}
			return report(run(words))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.search.Query, "query", "q", "", "what to search for; with --url, which sections to keep")
	flags.StringVarP(&f.fetch.URL, "url", "u", "", "read this page")
	flags.StringVar(&f.search.Error, "error", "", "search for this error `text`, less its paths and ids, plus its library; - reads stdin")
	flags.StringVar(&f.file, "file", "", "where the error arose, as `PATH[:LINE]`")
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
	flags.StringVar(&f.timeout, "timeout", strconv.FormatInt(search.DefaultTimeout.Milliseconds(), 10),
		"each attempt's `time`, in milliseconds or with a unit: 5s")
	flags.BoolVar(&f.options.AllowPrivate, "allow-private-network", false, "let the local reader reach private addresses")
	flags.StringVarP(&f.output, "output", "o", "", "also write the JSON to this `file`")
	flags.BoolVar(&f.json, "json", false, "print JSON on a terminal too, and errors as JSON")
	return cmd
}

func (f *searchFlags) run(ctx context.Context, a *app, words []string) (*commands.SearchResult, error) {
	if err := f.complete(words); err != nil {
		return nil, err
	}
	if f.search.Error == "-" {
		piped, err := io.ReadAll(io.LimitReader(a.stdin, maxStdinText))
		if err != nil {
			return nil, fmt.Errorf("reading stdin: %w", err)
		}
		if len(bytes.TrimSpace(piped)) == 0 {
			return nil, exit.Usagef("--error - found nothing on stdin; most tools print their errors on stderr, so add 2>&1")
		}
		f.search.Error = string(piped)
	}
	env, err := a.env("")
	if err != nil {
		return nil, err
	}
	if f.fetch.URL != "" {
		// A page's tree is in use until the process ends, so collecting earlier than this frees nothing.
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(pageMemory)
		return commands.ResultOf[*commands.SearchResult](ctx, env, "fetch", &f.fetch)
	}
	return commands.ResultOf[*commands.SearchResult](ctx, env, "search", &f.search)
}

// complete takes in the bare arguments, and checks the flags.
func (f *searchFlags) complete(words []string) (err error) {
	if len(words) > 0 && f.fetch.URL == "" && search.IsURL(words[0]) {
		f.fetch.URL, words = words[0], words[1:]
	}
	if len(words) > 0 && f.search.Query != "" {
		return exit.Usagef("both --query and the words %q were given; put the whole query in quotes", strings.Join(words, " "))
	}
	f.search.Query = cmp.Or(f.search.Query, strings.Join(words, " "))
	if err := f.check(); err != nil {
		return err
	}
	f.options.Timeout, err = parseTimeout(f.timeout)
	if err != nil {
		return err
	}
	f.search.File, f.search.Line, err = parseFileLine(f.file)
	f.search.Options = f.options
	f.fetch.Query = f.search.Query
	f.fetch.MaxChars = &f.maxChars
	f.fetch.Options = f.options
	return err
}

// check refuses flags that do not go together.
func (f *searchFlags) check() error {
	readsPage := f.fetch.URL != ""
	switch {
	case !readsPage && f.search.Query == "" && f.search.Error == "":
		return exit.Usagef("give a query (-q) or a URL (-u)")
	case f.search.MaxResults <= 0:
		return exit.Usagef("--max-results must be a positive number")
	case readsPage && (len(f.search.Sites) > 0 || f.search.Since != "" || f.search.Read != 0 || f.search.Error != ""):
		return exit.Usagef("--site, --since, --read and --error apply to a search, not to a page")
	case !readsPage && (f.fetch.Offset != 0 || f.maxChars != search.DefaultMaxChars):
		return exit.Usagef("--offset and --max-chars apply to a page, not to a search")
	case f.file != "" && f.search.Error == "":
		return exit.Usagef("--file says where an error arose, so it needs --error")
	}
	return nil
}

// parseTimeout reads a time with a unit, or a bare number of milliseconds.
func parseTimeout(text string) (time.Duration, error) {
	withUnit := text
	if strings.Trim(text, "0123456789.") == "" {
		withUnit += "ms"
	}
	timeout, err := time.ParseDuration(withUnit)
	if err != nil || timeout <= 0 {
		return 0, exit.Usagef("--timeout %q is not a positive time; give milliseconds, or a unit as in 5s", text)
	}
	return timeout, nil
}

// parseFileLine reads PATH, PATH:LINE or PATH:LINE:COLUMN, and makes the path absolute.
func parseFileLine(place string) (path string, line int, err error) {
	if place == "" {
		return "", 0, nil
	}
	for range 2 {
		colon := strings.LastIndex(place, ":")
		number, err := strconv.Atoi(place[colon+1:])
		if colon > 0 && err == nil {
			place, line = place[:colon], number
		}
	}
	path, err = filepath.Abs(place)
	return path, line, err
}

// report prints what there is. Without --json an error leaves stdout empty.
func (f *searchFlags) report(a *app, result *commands.SearchResult, err error) error {
	if errors.Is(err, search.ErrUsage) {
		err = exit.Error{Code: exit.Usage, Err: err}
	}
	if result != nil {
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
		return err
	}
	return errors.Join(err, a.printJSON(struct {
		Error    string           `json:"error"`
		Warnings []string         `json:"warnings"`
		Attempts []search.Attempt `json:"attempts"`
	}{exit.Message(err), append([]string{}, failure.Warnings...), append([]search.Attempt{}, failure.Attempts...)}))
}
