package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
	header := c.bearer()
	if c.key == "" {
		header.Set("X-Tavily-Access-Mode", "keyless")
	}
	if err := c.post(ctx, "/search", header, body, &reply); err != nil {
		return answer{}, c.tavilyError(err)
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

// tavilyError reads the refusal of a request without a key, which says in its body how long the limit lasts.
func (c call) tavilyError(err error) error {
	refused, ok := errors.AsType[*refusal](err)
	if !ok || c.key != "" {
		return err
	}
	var body struct {
		Error struct {
			RetryAfter float64 `json:"retry_after_seconds"`
		}
	}
	if json.Unmarshal(refused.body, &body) == nil && body.Error.RetryAfter > 0 {
		refused.failure.Kind = failover.Rate
		refused.failure.RetryAfter = time.Duration(min(body.Error.RetryAfter, maxPause.Seconds())) * time.Second
	}
	return err
}

// maxPause bounds the wait that a vendor's reply can ask for.
const maxPause = 31 * 24 * time.Hour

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
	if err := c.post(ctx, "/search", http.Header{"X-Api-Key": {c.key}}, body, &reply); err != nil {
		return answer{}, err
	}
	if reply.Results == nil {
		return answer{}, errShape
	}
	a := answer{cost: reply.CostDollars.Total}
	for _, r := range reply.Results {
		snippet := cmp.Or(cmp.Or(r.Highlights...), r.Text)
		a.items = append(a.items, Item{Title: r.Title, URL: r.URL, Snippet: snippet, PublishedAt: r.PublishedDate})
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
		Type string
		Web  struct { // absent when nothing was found
			Results []struct {
				Title, URL, Description string
				PageAge                 string `json:"page_age"`
			}
		}
	}
	if err := c.get(ctx, "/res/v1/web/search", http.Header{"X-Subscription-Token": {c.key}}, params, &reply); err != nil {
		return answer{}, err
	}
	if reply.Web.Results == nil && reply.Type != "search" {
		return answer{}, errShape
	}
	var a answer
	for _, r := range reply.Web.Results {
		title, snippet := html.UnescapeString(r.Title), html.UnescapeString(r.Description)
		a.items = append(a.items, Item{Title: title, URL: r.URL, Snippet: snippet, PublishedAt: r.PageAge})
	}
	return a, nil
}
