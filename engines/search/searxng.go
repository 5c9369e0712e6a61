package search

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
)

func searchSearXNG(ctx context.Context, c call, q Query) (answer, error) {
	params := url.Values{"q": {q.withSites(quoteCommands(q.Text))}, "format": {"json"}}
	period := searxngPeriod(q.after)
	if period != "" {
		params.Set("time_range", period)
	}
	var reply struct {
		Results      []struct{ Title, URL, Content, PublishedDate string }
		Answers      []any   // strings or objects, by version
		Unresponsive [][]any `json:"unresponsive_engines"` // each a name and a reason
	}
	err := c.get(ctx, "/search", nil, params, &reply)
	failure, refused := errors.AsType[*failover.Error](err)
	switch {
	case refused && failure.Status == http.StatusForbidden:
		return answer{}, errors.New("the instance refuses JSON (HTTP 403); add json to search.formats in its settings.yml")
	case err != nil:
		return answer{}, err
	case reply.Results == nil:
		return answer{}, errShape
	}

	a := answer{summary: searxngAnswer(reply.Answers)}
	for _, r := range reply.Results {
		a.items = append(a.items, Item{Title: r.Title, URL: r.URL, Snippet: r.Content, PublishedAt: r.PublishedDate})
	}
	if period != "" {
		a.uncertainty = append(a.uncertainty, "SearXNG asked only those of its engines that can filter by date.")
	}
	if len(a.items) > 0 || len(reply.Unresponsive) == 0 {
		return a, nil
	}
	if c.noneAnswered(ctx, reply.Unresponsive, period != "") {
		return answer{}, fmt.Errorf("the instance's own engines did not answer: %v", reply.Unresponsive)
	}
	a.uncertainty = append(a.uncertainty, fmt.Sprintf("Some of SearXNG's engines did not answer: %v.", reply.Unresponsive))
	return a, nil
}

// quoteCommands quotes the words that SearXNG would take out of a query as
// commands: "!" picks an engine, ":" a language and "<" a timeout.
func quoteCommands(query string) string {
	words := strings.Fields(query)
	for i, word := range words {
		if strings.ContainsAny(word[:1], "!:<") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// searxngPeriod returns the shortest of SearXNG's periods that reaches back to a time, or "".
func searxngPeriod(after time.Time) string {
	days := time.Since(after).Hours() / 24
	switch {
	case days < 1.1:
		return "day"
	case days < 7.1:
		return "week"
	case days < 32:
		return "month"
	case days < 367:
		return "year"
	}
	return ""
}

func searxngAnswer(answers []any) string {
	if len(answers) == 0 {
		return ""
	}
	first := answers[0]
	if fields, ok := first.(object); ok {
		first = fields["answer"]
	}
	text, _ := first.(string)
	return text
}

// noneAnswered reports whether every engine that the instance asked is among
// the unresponsive ones. Only its configuration tells which it asked.
func (c call) noneAnswered(ctx context.Context, unresponsive [][]any, byDate bool) bool {
	var config struct {
		Engines []struct {
			Name       string
			Enabled    bool
			Categories []string
			ByDate     bool `json:"time_range_support"`
		}
	}
	if c.get(ctx, "/config", nil, nil, &config) != nil || len(config.Engines) == 0 {
		return false
	}
	asked := map[string]bool{}
	for _, e := range config.Engines {
		if e.Enabled && slices.Contains(e.Categories, "general") && (e.ByDate || !byDate) {
			asked[e.Name] = true
		}
	}
	for _, failure := range unresponsive {
		if len(failure) > 0 {
			delete(asked, fmt.Sprint(failure[0]))
		}
	}
	return len(asked) == 0
}
