package search

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/page"
	"pillion/engines/prose"
)

// firecrawlStatus is in every reply. A failure may come with HTTP 200.
type firecrawlStatus struct {
	Success *bool  `json:"success"`
	Error   string `json:"error"`
}

func (s firecrawlStatus) err() error {
	if s.Success != nil && !*s.Success {
		return failover.Classify(0, nil, []byte(cmp.Or(s.Error, "the request did not succeed")))
	}
	return nil
}

func firecrawlTimeout(d time.Duration) int64 { return min(max(d.Milliseconds(), 1000), 300_000) }

func searchFirecrawl(ctx context.Context, c call, q Query) (answer, error) {
	body := object{
		"query": prose.Line(q.Text, 500), "limit": min(q.MaxResults, 100), "sources": []string{"web"}, "timeout": firecrawlTimeout(c.Timeout),
	}
	if len(q.Sites) > 0 {
		body["includeDomains"] = q.Sites
	}
	if period := q.period(); period != "" {
		body["tbs"] = "qdr:" + period[:1]
	} else if q.Since != "" {
		body["tbs"] = "cdr:1,cd_min:" + q.after.Format("1/2/2006") + ",cd_max:" + time.Now().Format("1/2/2006")
	}
	var reply struct {
		firecrawlStatus
		Data *struct {
			Web []struct{ Title, URL, Description string }
		}
		CreditsUsed *float64
	}
	err := c.post(ctx, "/v2/search", c.bearer(), body, &reply)
	if err := cmp.Or(err, reply.err()); err != nil {
		return answer{}, err
	}
	if reply.Data == nil {
		return answer{}, errShape
	}
	a := answer{credits: reply.CreditsUsed}
	for _, r := range reply.Data.Web {
		a.items = append(a.items, Item{Title: r.Title, URL: r.URL, Snippet: r.Description})
	}
	return a, nil
}

func scrapeFirecrawl(ctx context.Context, c call, address string) (answer, error) {
	// By default the vendor would keep the page, and skip certificate checks.
	body := object{
		"url": address, "formats": []string{"markdown", "links"}, "onlyMainContent": true,
		"maxAge": 0, "storeInCache": false, "skipTlsVerification": false, "timeout": firecrawlTimeout(c.Timeout),
	}
	var reply struct {
		firecrawlStatus
		Data struct {
			Markdown string
			Links    []string
			Metadata struct {
				Title      any // a list when the page has several
				StatusCode int
			}
		}
	}
	err := c.post(ctx, "/v2/scrape", c.bearer(), body, &reply)
	if err := cmp.Or(err, reply.err()); err != nil {
		return answer{}, err
	}
	data := reply.Data
	p := &page.Page{URL: address, Status: data.Metadata.StatusCode, Content: data.Markdown}
	switch {
	case p.Status != 0 && p.Status/100 != 2:
		return answer{}, &page.StatusError{URL: address, Status: p.Status}
	case strings.TrimSpace(p.Content) == "":
		return answer{}, errors.New("the page came back empty")
	}
	p.Title, _ = data.Metadata.Title.(string)
	for _, link := range prose.URLs(strings.Join(data.Links, "\n")) {
		p.Links = append(p.Links, page.Link{Text: link, URL: link})
	}
	return answer{page: p}, nil
}
