package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"pillion/engines/failover"
	"pillion/engines/prose"
)

func searchTavily(ctx context.Context, c call, q Query) (answer, error) {
	body := object{"query": prose.Line(q.Text, 400), "search_depth": "basic", "include_answer": true, "max_results": min(q.MaxResults, 20)}
	if len(q.Sites) > 0 {
		body["include_domains"] = q.Sites
	}
	if period := q.period(); period != "" {
		body["time_range"] = period
	} else if q.Since != "" {
		body["start_date"] = q.after.Format(time.DateOnly)
	}
	var reply struct {
		Answer  string
		Results []struct {
			Title, URL, Content string
			Published           string `json:"published_date"`
		}
	}
	if err := c.post(ctx, "/search", "Authorization", body, &reply); err != nil {
		return answer{}, err
	}
	if reply.Results == nil {
		return answer{}, errShape
	}
	a := answer{summary: reply.Answer}
	for _, r := range reply.Results {
		a.items = append(a.items, Item{Title: r.Title, URL: r.URL, Snippet: r.Content, PublishedAt: r.Published})
	}
	return a, nil
}

func searchExa(ctx context.Context, c call, q Query) (answer, error) {
	body := object{"query": q.Text, "numResults": min(q.MaxResults, 100), "contents": object{"highlights": true}}
	if len(q.Sites) > 0 {
		body["includeDomains"] = q.Sites
	}
	if q.Since != "" {
		body["startPublishedDate"] = q.after.Format(time.RFC3339)
	}
	var reply struct {
		Results []struct {
			Title, URL, PublishedDate, Text string
			Highlights                      []string
		}
		CostDollars struct{ Total *float64 }
	}
	if err := c.post(ctx, "/search", "X-Api-Key", body, &reply); err != nil {
		return answer{}, err
	}
	if reply.Results == nil {
		return answer{}, errShape
	}
	a := answer{cost: reply.CostDollars.Total}
	for _, r := range reply.Results {
		a.items = append(a.items, Item{Title: r.Title, URL: r.URL, Snippet: cmp.Or(cmp.Or(r.Highlights...), r.Text), PublishedAt: r.PublishedDate})
	}
	return a, nil
}

func searchBrave(ctx context.Context, c call, q Query) (answer, error) {
	// The limits of 400 characters and 50 words cover the site operators too.
	operators := q.withSites("")
	words := strings.Fields(prose.Line(q.Text, max(400-len(operators), 100)))
	words = words[:min(len(words), max(50-len(strings.Fields(operators)), 10))]
	params := url.Values{
		"q": {strings.Join(words, " ") + operators}, "count": {strconv.Itoa(min(q.MaxResults, 20))},
		"text_decorations": {"false"}, "result_filter": {"web"},
	}
	if period := q.period(); period != "" {
		params.Set("freshness", "p"+period[:1])
	} else if q.Since != "" {
		params.Set("freshness", q.after.Format(time.DateOnly)+"to"+time.Now().Format(time.DateOnly))
	}
	var reply struct {
		Web struct { // absent when nothing was found
			Results []struct {
				Title, URL, Description string
				PageAge                 string `json:"page_age"`
			}
		}
	}
	err := c.get(ctx, "/res/v1/web/search", "X-Subscription-Token", params, &reply)
	var a answer
	for _, r := range reply.Web.Results {
		a.items = append(a.items, Item{Title: html.UnescapeString(r.Title), URL: r.URL, Snippet: html.UnescapeString(r.Description), PublishedAt: r.PageAge})
	}
	return a, err
}

func searchSearXNG(ctx context.Context, c call, q Query) (answer, error) {
	params := url.Values{"q": {q.withSites(q.Text)}, "format": {"json"}}
	// It knows only these periods: ask for the shortest that is long enough.
	switch days := time.Since(q.after).Hours() / 24; {
	case days < 1.1:
		params.Set("time_range", "day")
	case days < 7.1:
		params.Set("time_range", "week")
	case days < 32:
		params.Set("time_range", "month")
	case days < 367:
		params.Set("time_range", "year")
	}
	var reply struct {
		Results      []struct{ Title, URL, Content, PublishedDate string }
		Answers      []any // strings or objects, by version
		Unresponsive []any `json:"unresponsive_engines"`
	}
	err := c.get(ctx, "/search", "", params, &reply)
	if refusal, ok := errors.AsType[*failover.Error](err); ok && refusal.Status == http.StatusForbidden {
		err = errors.New("the instance refuses JSON (HTTP 403); add json to search.formats in its settings.yml")
	}
	switch {
	case err != nil:
		return answer{}, err
	case reply.Results == nil:
		return answer{}, errShape
	case len(reply.Results) == 0 && len(reply.Unresponsive) > 0:
		return answer{}, fmt.Errorf("the instance's own engines did not answer: %v", reply.Unresponsive)
	}
	var a answer
	if len(reply.Answers) > 0 {
		first := reply.Answers[0]
		if fields, ok := first.(object); ok {
			first = fields["answer"]
		}
		a.summary, _ = first.(string)
	}
	for _, r := range reply.Results {
		a.items = append(a.items, Item{Title: r.Title, URL: r.URL, Snippet: r.Content, PublishedAt: r.PublishedDate})
	}
	return a, nil
}

// searchCustom speaks the protocol of Mods' custom provider.
func searchCustom(ctx context.Context, c call, q Query) (answer, error) {
	params := url.Values{"q": {q.withSites(q.Text)}, "limit": {strconv.Itoa(q.MaxResults)}}
	if c.key != "" {
		params.Set("api_key", c.key)
	}
	var reply struct{ Results []Item }
	err := c.get(ctx, "/search", "", params, &reply)
	if err == nil && reply.Results == nil {
		err = errShape
	}
	return answer{items: reply.Results}, err
}
