package search

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"pillion/engines/prose"
)

const (
	// MaxRead is the most pages that one search reads.
	MaxRead = 10
	// topChars is how much of each page comes with its result.
	topChars = 4000
	// topTimeout keeps one dead site from holding up the other results.
	topTimeout = 20 * time.Second
)

// readTop reads the pages of the first q.Read items side by side, and gives each
// item its page's sections that match the query, or else the reason why not.
func (c *Client) readTop(ctx context.Context, items []Item, q Query) {
	ctx, cancel := context.WithTimeout(ctx, min(cmp.Or(q.Timeout, topTimeout), topTimeout))
	defer cancel()
	var reads sync.WaitGroup
	for i := range items[:min(len(items), q.Read)] {
		item := &items[i]
		reads.Go(func() {
			req := Request{URL: item.URL, Focus: q.Text, MaxChars: topChars, Options: Options{AllowPrivate: q.AllowPrivate}}
			result, err := c.Fetch(ctx, req)
			if err != nil {
				item.ReadError = prose.Line(strings.TrimPrefix(err.Error(), Local+": "), 300)
				return
			}
			reading := result.Results[0].Reading
			item.Content = reading.markdown()
			if reading.NextOffset > 0 {
				item.Content += "\n\n[…]"
			}
		})
	}
	reads.Wait()
}
