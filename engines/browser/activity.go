package browser

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/prose"
)

const (
	maxErrors      = 20
	maxErrorLength = 400
)

// activity is what a tab's events have told so far.
type activity struct {
	mainFrame string

	mu          sync.Mutex // guards the rest
	document    document
	requests    map[string]bool // in flight, by id
	lastRequest time.Time       // when one last began or ended
	errors      []consoleError
}

// document is the main frame's latest request.
type document struct {
	requestID string
	url       string
	status    int
	// failure is the browser's name for why it did not load.
	failure string
}

// consoleError is an error in the console. url is set for a request that failed.
type consoleError struct{ text, url string }

// networkEvent holds the fields that are used of the Network events.
type networkEvent struct {
	RequestID, LoaderID, FrameID string
	Type, ErrorText              string
	Canceled                     bool
	Request                      struct{ URL string }
	Response                     struct{ Status int }
}

// record takes note of one event.
func (a *activity) record(m message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !strings.HasPrefix(m.Method, "Network.") {
		a.addError(errorIn(m))
		return
	}
	var event networkEvent
	if json.Unmarshal(m.Params, &event) != nil {
		return
	}
	isDocument := event.RequestID == a.document.requestID
	switch m.Method {
	case "Network.requestWillBeSent":
		a.begin(event)
	case "Network.webSocketCreated":
		a.requests[event.RequestID] = true
	case "Network.responseReceived":
		if isDocument {
			a.document.status = event.Response.Status
		}
		// The body of a fetch that the page never reads is never reported finished.
		if event.Type == "Fetch" && event.Response.Status >= 400 {
			a.end(event)
		}
	case "Network.loadingFailed":
		if isDocument && !event.Canceled {
			a.document.failure = event.ErrorText
		}
		a.end(event)
	case "Network.loadingFinished", "Network.webSocketHandshakeResponseReceived", "Network.webSocketClosed":
		a.end(event)
	}
}

func (a *activity) begin(event networkEvent) {
	if event.Type == "Document" && event.FrameID == a.mainFrame {
		a.document = document{requestID: event.RequestID, url: event.Request.URL}
		clear(a.requests) // those of the page that is being left
		a.requests[event.RequestID] = true
		return
	}
	// Streams do not end, and the requests of frames and workers end out of our sight.
	endless := slices.Contains([]string{"Document", "EventSource", "Media", "Ping"}, event.Type) || event.LoaderID == ""
	if !endless && !isFavicon(event.Request.URL) {
		a.requests[event.RequestID] = true
	}
}

func (a *activity) end(event networkEvent) {
	if a.requests[event.RequestID] {
		delete(a.requests, event.RequestID)
		a.lastRequest = time.Now()
	}
}

// networkIdle returns for how long no request has been in flight.
func (a *activity) networkIdle() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.requests) > 0 {
		return 0
	}
	return time.Since(a.lastRequest)
}

func (a *activity) mainDocument() document {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.document
}

func (a *activity) addError(e consoleError) {
	isNew := e.text != "" && !slices.Contains(a.errors, e)
	if isNew && !isFavicon(e.url) && len(a.errors) <= maxErrors {
		a.errors = append(a.errors, e)
	}
}

// isFavicon reports the request that the browser makes whether or not the page has one.
func isFavicon(url string) bool { return strings.HasSuffix(url, "/favicon.ico") }

// consoleErrors returns the errors, with the proxy's reason for a failed request.
func (a *activity) consoleErrors(p *proxy) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var lines []string
	for _, e := range a.errors {
		text := e.text
		if cause := p.failure(e.url); cause != nil && strings.Contains(text, "net::") {
			text = "Failed to load resource: " + cause.Error()
		}
		if e.url != "" {
			text += " (" + e.url + ")"
		}
		lines = append(lines, prose.Line(p.shorten(text), maxErrorLength))
	}
	if len(lines) > maxErrors {
		lines[maxErrors] = "(further errors were left out)"
	}
	return lines
}
