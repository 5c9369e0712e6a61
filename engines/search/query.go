package search

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"
)

const (
	// DefaultMaxResults applies when a Query names no number.
	DefaultMaxResults = 8
	maxQuery          = 8000 // bytes
)

// Query is a search to run.
type Query struct {
	Text string
	// Sources is "web", "x" or both, separated by commas. Empty means X for a
	// query about X, and otherwise the web.
	Sources    string
	Sites      []string // host names; their subdomains count too
	Since      string   // a date, a period such as "week", or an age such as "10d"
	MaxResults int
	Read       int // how many of the first results to read, up to MaxRead
	Options

	after time.Time // Since as a time
}

// normalize checks a query and fills in what follows from it.
func (q *Query) normalize(now time.Time) (err error) {
	q.Text = strings.TrimSpace(q.Text)
	switch {
	case q.Text == "":
		return usagef("the query is empty")
	case len(q.Text) > maxQuery:
		return usagef("the query has %d bytes; the limit is %d", len(q.Text), maxQuery)
	case q.MaxResults < 0:
		return usagef("the number of results must be positive")
	case q.Read < 0 || q.Read > MaxRead:
		return usagef("a search can read up to %d pages, not %d", MaxRead, q.Read)
	case q.MaxResults == 0:
		q.MaxResults = max(DefaultMaxResults, q.Read)
	}
	q.Sites, err = parseSites(q.Sites)
	if err != nil {
		return err
	}
	q.Since = strings.ToLower(strings.TrimSpace(q.Since))
	q.after, err = parseSince(q.Since, now)
	return err
}

func (q Query) sources() ([]string, error) {
	var sources []string
	for source := range strings.SplitSeq(strings.ToLower(q.Sources), ",") {
		source = strings.TrimSpace(source)
		switch {
		case source == "" || slices.Contains(sources, source):
		case source == Web || source == X:
			sources = append(sources, source)
		default:
			return nil, usagef("unknown source %q; use web, x or web,x", source)
		}
	}
	if len(sources) > 0 {
		return sources, nil
	}
	engine, _ := Canonical(q.Engine)
	if engine == Grok || len(q.Sites) == 0 && AboutX(q.Text) {
		return []string{X}, nil
	}
	return []string{Web}, nil
}

// parseSites takes host names as people paste them: with a scheme, with "www.",
// or several separated by commas.
func parseSites(given []string) ([]string, error) {
	var sites []string
	for _, site := range strings.FieldsFunc(strings.Join(given, ","), func(c rune) bool { return c == ',' }) {
		site = strings.TrimSpace(site)
		if site == "" {
			continue
		}
		address := strings.TrimPrefix(strings.TrimPrefix(site, "site:"), "*.")
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" || strings.ContainsAny(u.Hostname(), `()"'*`) || strings.Trim(u.Path, "/") != "" {
			return nil, usagef("%q is not a site; give a host name, such as go.dev", site)
		}
		sites = append(sites, hostOf(u))
	}
	return sites, nil
}

// hostOf spells a host as DNS does, without "www.".
func hostOf(u *url.URL) string {
	host, _ := idna.ToASCII(strings.ToLower(u.Hostname())) // as much as can be converted
	return strings.TrimPrefix(host, "www.")
}

func parseSince(since string, now time.Time) (time.Time, error) {
	if since == "" {
		return time.Time{}, nil
	}
	if date, err := time.Parse(time.DateOnly, since); err == nil && date.Before(now.AddDate(0, 0, 1)) {
		return date, nil
	}
	unit := strings.TrimLeft(since, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(since, unit))
	if unit == since {
		n, err = 1, nil
	}
	now = now.UTC()
	if err == nil && n > 0 && n <= 1000 {
		switch strings.TrimSuffix(strings.TrimSpace(unit), "s") {
		case "h", "hour":
			return now.Add(-time.Duration(n) * time.Hour), nil
		case "d", "day":
			return now.AddDate(0, 0, -n), nil
		case "w", "week":
			return now.AddDate(0, 0, -7*n), nil
		case "m", "mo", "month":
			return now.AddDate(0, -n, 0), nil
		case "y", "year":
			return now.AddDate(-n, 0, 0), nil
		}
	}
	const forms = "day, week, month, year, an age such as 10d, or a date such as 2026-01-31"
	return time.Time{}, usagef("%q is not a time in the past; give %s", since, forms)
}

// period returns Since if it is one of the four periods that vendors have
// names for.
func (q Query) period() string {
	switch q.Since {
	case "day", "week", "month", "year":
		return q.Since
	}
	return ""
}

// withSites is the query for an engine that takes sites as operators in it.
func (q Query) withSites(text string) string {
	switch len(q.Sites) {
	case 0:
		return text
	case 1:
		return text + " site:" + q.Sites[0]
	}
	return text + " (site:" + strings.Join(q.Sites, " OR site:") + ")"
}

// IsURL reports whether a text is a page's address, and not a query.
func IsURL(text string) bool {
	scheme, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "://")
	return (scheme == "http" || scheme == "https") && rest != "" && len(strings.Fields(rest)) == 1
}
