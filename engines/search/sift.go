package search

import (
	"net/url"
	"slices"
	"strings"

	"pillion/engines/prose"
)

// sift makes an engine's results what was asked for, whether or not the engine
// did: web addresses, each once, from the right sites and dates, and no more
// than the number wanted.
func (q Query) sift(items []Item) []Item {
	kept := []Item{}
	seen := map[string]bool{}
	for _, item := range items {
		item.URL = strings.TrimSpace(item.URL)
		u, err := url.Parse(item.URL)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			continue
		}
		key := identity(u)
		if seen[key] || !q.onSite(hostOf(u)) || q.tooOld(item) {
			continue
		}
		seen[key] = true
		item.Title, item.Snippet = prose.Line(item.Title, 300), prose.Line(item.Snippet, 2000)
		if item.Source == "" {
			item.Source = u.Hostname()
		}
		item.Content, item.ReadError = "", "" // only our own reading fills these in
		kept = append(kept, item)
		if len(kept) == q.MaxResults {
			break
		}
	}
	return kept
}

// identity is the same for the spellings of one page's address.
func identity(u *url.URL) string {
	params := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(param string) bool {
		name, _, _ := strings.Cut(param, "=")
		return name == "" || strings.HasPrefix(name, "utm_") || name == "fbclid" || name == "gclid"
	})
	slices.Sort(params)
	key := hostOf(u) + ":" + u.Port() + strings.TrimRight(u.Path, "/") + "?" + strings.Join(params, "&")
	if strings.HasPrefix(u.Fragment, "/") || strings.HasPrefix(u.Fragment, "!") {
		key += "#" + u.Fragment // a single-page site's route
	}
	return key
}

func (q Query) onSite(host string) bool {
	return len(q.Sites) == 0 || slices.ContainsFunc(q.Sites, func(site string) bool {
		return host == site || strings.HasSuffix(host, "."+site)
	})
}

// tooOld is false for a date that is missing or cannot be read.
func (q Query) tooOld(item Item) bool {
	date, ok := item.published()
	return ok && date.AddDate(0, 0, 1).Before(q.after)
}
