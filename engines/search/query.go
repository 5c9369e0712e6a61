package search

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/idna"

	"pillion/engines/prose"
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
	Options

	after time.Time // Since as a time
}

// normalize checks a query and fills in what follows from it.
func (q *Query) normalize(now time.Time) (err error) {
	switch q.Text = strings.TrimSpace(q.Text); {
	case q.Text == "":
		return usagef("the query is empty")
	case len(q.Text) > maxQuery:
		return usagef("the query has %d bytes; the limit is %d", len(q.Text), maxQuery)
	case q.MaxResults < 0:
		return usagef("the number of results must be positive")
	case q.MaxResults == 0:
		q.MaxResults = DefaultMaxResults
	}
	if q.Sites, err = parseSites(q.Sites); err != nil {
		return err
	}
	q.Since = strings.ToLower(strings.TrimSpace(q.Since))
	q.after, err = parseSince(q.Since, now)
	return err
}

func (q Query) sources() ([]string, error) {
	var sources []string
	for source := range strings.SplitSeq(strings.ToLower(q.Sources), ",") {
		switch source = strings.TrimSpace(source); {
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
	if engine, _ := Canonical(q.Engine); engine == Grok || len(q.Sites) == 0 && AboutX(q.Text) {
		return []string{X}, nil
	}
	return []string{Web}, nil
}

// xWording finds the ways to mention the site X, and the phrases in which X is
// something else: a window system, an axis, a variable.
var xWording = sync.OnceValues(func() (site, other *regexp.Regexp) {
	site = regexp.MustCompile(`twitter|\btweet(s|ed)?\b|(^|[^\w.-])x(\.com| (posts?|threads?|users?|search|reply|replies|timeline))\b|` +
		`\bon x($|[ ,;:?!)]|\.( |$))|推特|推文|发推|在 ?x ?上|(^|\W)x ?(平台|帖子)`)
	other = regexp.MustCompile(`\b(os|depends?|depending|dependent|based|conditional|conditioned|operates?|regress\w*) (on )?x\b|twitter[ -](bootstrap|cards?)|` +
		`\bon x (\d+|[-+*/=<>] |(and|or|vs) y\b|(server|window|display|session|screen|desktop|terminal|client|forwarding|org|start|login|` +
		`ax[ie]s|coordinate|position|direction|value|scale|label|plane|input|variable|column|button|click|series|ray|core|cpu)\w*)`)
	return site, other
})

// AboutX reports whether a query asks what is being said on X.
func AboutX(query string) bool {
	query = strings.ToLower(strings.Join(strings.Fields(query), " "))
	// Most queries can be ruled out without compiling anything.
	lone := slices.Contains(strings.FieldsFunc(query, func(c rune) bool { return c < 'a' || c > 'z' }), "x")
	if !lone && !strings.Contains(query, "tw") && !strings.Contains(query, "推") {
		return false
	}
	site, other := xWording()
	return site.MatchString(other.ReplaceAllString(query, "_"))
}

// parseSites takes host names as people paste them: with a scheme, with "www.",
// or several separated by commas.
func parseSites(given []string) ([]string, error) {
	var sites []string
	for _, site := range strings.FieldsFunc(strings.Join(given, ","), func(c rune) bool { return c == ',' }) {
		if site = strings.TrimSpace(site); site == "" {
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
	if now = now.UTC(); err == nil && n > 0 && n <= 1000 {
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
	return time.Time{}, usagef("%q is not a time in the past; give day, week, month, year, an age such as 10d, or a date such as 2026-01-31", since)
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
		if kept = append(kept, item); len(kept) == q.MaxResults {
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

// IsURL reports whether a text is a page's address, and not a query.
func IsURL(text string) bool {
	scheme, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "://")
	return (scheme == "http" || scheme == "https") && rest != "" && len(strings.Fields(rest)) == 1
}
