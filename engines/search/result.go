package search

import (
	"math"
	"time"

	"pillion/engines/failover"
	"pillion/engines/page"
)

// Result is what a search or a fetch found. Its JSON is ModSearch's.
type Result struct {
	Mode    string  `json:"mode"` // "search" or "fetch"
	Query   *string `json:"query"`
	URL     *string `json:"url"`
	Results []Entry `json:"results"` // one for each source, in the order asked
	Meta    Meta    `json:"meta"`
}

// Meta says when a result was made, and how long that took.
type Meta struct {
	GeneratedAt     string  `json:"generatedAt"`
	DurationSeconds float64 `json:"durationSeconds"`
}

// The sources.
const (
	Web = "web"
	X   = "x"
)

// The states of an entry.
const (
	OK          = "ok"
	Degraded    = "degraded"    // the web stood in for X
	Unavailable = "unavailable" // no engine answered; Warnings says why
)

// Entry is the answer from one source.
type Entry struct {
	Source          string  `json:"source"` // where the data came from
	RequestedSource string  `json:"requestedSource"`
	Engine          *string `json:"engine"`
	Model           *string `json:"model,omitempty"`
	Status          string  `json:"status"`
	Summary         string  `json:"summary"`
	Items           []Item  `json:"items,omitzero"` // of a search
	*Reading                // of a fetch
	// Uncertainty is about the facts, and Warnings about how they were got.
	Uncertainty     []string  `json:"uncertainty"`
	Warnings        []string  `json:"warnings"`
	Attempts        []Attempt `json:"attempts"`
	DurationSeconds *float64  `json:"durationSeconds"` // of the attempt that answered

	answered bool // Summary is the engine's own answer, and not made from Items
}

// Item is one search result.
type Item struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Snippet     string `json:"snippet"`
	Source      string `json:"source,omitempty"` // the host name
	PublishedAt string `json:"published_at,omitempty"`
	// Content is the page's matching sections as Markdown, if the query asked for the page to be read.
	Content   string `json:"content,omitempty"`
	ReadError string `json:"readError,omitempty"` // why it could not be
}

// Date is the day of PublishedAt, or its text if that is in no form known.
func (i Item) Date() string {
	if date, ok := i.published(); ok {
		return date.Format(time.DateOnly)
	}
	return i.PublishedAt
}

func (i Item) published() (time.Time, bool) {
	date, err := time.Parse(time.DateOnly, i.PublishedAt[:min(len(i.PublishedAt), len(time.DateOnly))])
	if err != nil {
		date, err = time.Parse(time.RFC1123, i.PublishedAt)
	}
	return date, err == nil
}

// Reading is the part of a page that was asked for.
type Reading struct {
	Content string      `json:"content"`
	Links   []page.Link `json:"links"`
	// NextOffset and TotalChars are set when more follows Content.
	NextOffset int `json:"nextOffset,omitempty"`
	TotalChars int `json:"totalChars,omitempty"`

	Title    string `json:"-"`
	Address  string `json:"-"` // after redirects
	Verbatim bool   `json:"-"` // Content is not Markdown
}

// Attempt records one call of one engine.
type Attempt struct {
	Engine          string   `json:"engine"`
	KeyIndex        *int     `json:"keyIndex,omitempty"`
	OK              bool     `json:"ok"`
	Error           string   `json:"error,omitempty"`
	DurationSeconds float64  `json:"durationSeconds"`
	Cost            *float64 `json:"cost,omitempty"` // in US dollars
	Credits         *float64 `json:"credits,omitempty"`
}

// Failure is the error of a run in which no engine answered.
type Failure struct {
	Attempts []Attempt
	Warnings []string
	err      error
}

func (f *Failure) Error() string { return f.err.Error() }
func (f *Failure) Unwrap() error { return f.err }

func newResult(mode, query, address string, start time.Time, entries ...Entry) *Result {
	r := &Result{Mode: mode, Results: entries, Meta: Meta{
		GeneratedAt:     time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
		DurationSeconds: seconds(time.Since(start)),
	}}
	if query != "" {
		r.Query = &query
	}
	if address != "" {
		r.URL = &address
	}
	return r
}

func attemptsOf(attempts []failover.Attempt) []Attempt {
	out := []Attempt{}
	for _, a := range attempts {
		out = append(out, Attempt{
			Engine: a.Engine, KeyIndex: a.KeyIndex, OK: a.Err == nil, Error: a.Reason(), DurationSeconds: seconds(a.Duration),
		})
	}
	return out
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }
