package search

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"pillion/engines/failover"
	"pillion/engines/page"
	"pillion/engines/page/sites"
	"pillion/engines/prose"
)

// backoffKey files the wait that the API may ask for along with an answer,
// apart from the chain's own records, which a success deletes.
const backoffKey = "backoff"

func searchStackExchange(ctx context.Context, c call, q Query) (answer, error) {
	site := "stackoverflow"
	if len(q.Sites) > 0 {
		i := slices.IndexFunc(q.Sites, sites.IsStackExchange)
		if i < 0 {
			return answer{}, errors.New("it does not cover " + strings.Join(q.Sites, ", "))
		}
		site = q.Sites[i]
	}
	params := url.Values{
		"q": {prose.Line(q.Text, 240)}, "site": {site}, "sort": {"relevance"}, "order": {"desc"},
		"pagesize": {strconv.Itoa(min(q.MaxResults, 100))}, "filter": {"withbody"},
	}
	if q.Since != "" {
		params.Set("fromdate", strconv.FormatInt(max(q.after.Unix(), 0), 10))
	}
	if c.key != "" {
		params.Set("key", c.key)
	}
	if err := c.awaitBackoff(ctx); err != nil {
		return answer{}, err
	}
	var reply struct {
		Items []struct {
			Title, Link, Body string
			Created           int64 `json:"creation_date"`
		}
		Backoff int
	}
	err := c.get(ctx, "/2.3/search/advanced", nil, params, &reply)
	if failure, ok := errors.AsType[*failover.Error](err); ok && strings.Contains(failure.Message, "too many requests") {
		// Throttling comes as HTTP 400: "…, more requests available in 86 seconds".
		_, wait, _ := strings.Cut(failure.Message, "available in ")
		failure.Kind, failure.RetryAfter = failover.Quota, failover.ResetIn("retry in "+wait)
	}
	if err != nil {
		return answer{}, err
	}
	if reply.Items == nil {
		return answer{}, errShape
	}
	if reply.Backoff > 0 {
		// If this cannot be stored, the worst that follows is a throttled request.
		_ = c.client.Cooldowns.Set(c.name, backoffKey, time.Duration(min(reply.Backoff, 60))*time.Second, "the API asked for a pause")
	}
	var a answer
	for _, r := range reply.Items {
		item := Item{Title: html.UnescapeString(r.Title), URL: r.Link, Snippet: prose.Line(page.Plain(r.Body), 500)}
		if r.Created > 0 {
			item.PublishedAt = time.Unix(r.Created, 0).UTC().Format(time.DateOnly)
		}
		a.items = append(a.items, item)
	}
	return a, nil
}

// awaitBackoff waits out the pause that an earlier reply asked for.
func (c call) awaitBackoff(ctx context.Context) error {
	pause, ok := failover.Find(c.client.Cooldowns.List(), c.name, backoffKey)
	if !ok {
		return nil
	}
	select {
	case <-time.After(time.Until(pause.Until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
