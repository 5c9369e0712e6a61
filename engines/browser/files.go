package browser

import (
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// Files returns the content of the file at a clean, slash-separated path.
type Files func(name string) ([]byte, error)

// CutRoute splits a name such as shop.html?id=1#/cart after its HTML file. Any other name has no route.
func CutRoute(name string) (file, route string) {
	if match := routedPage().FindStringSubmatch(name); match != nil {
		return match[1], match[2]
	}
	return name, ""
}

var routedPage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(.*?\.x?html?)([?#].*)$`) })

// serveFile answers a page's request for one of its files.
func (p *proxy) serveFile(w http.ResponseWriter, req *http.Request) {
	for _, name := range fileNames(req) {
		data, err := p.request.Files(name)
		if err != nil {
			continue
		}
		kind := contentType(name, data)
		if !p.request.Offline && !isForDisplay(req, kind) {
			http.Error(w, "a page that can reach the network may show files, but not read them", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", kind)
		w.Header().Set("Cache-Control", "no-store") // or a script could read from the cache what was shown
		_, _ = w.Write(data)                        // the browser may have gone
		return
	}
	// With a body, a missing style sheet would be reported as having the wrong type.
	w.WriteHeader(http.StatusNotFound)
}

// isForDisplay reports whether a file is asked for as a part of a page, and not
// as data for a script, which could send it elsewhere. Browsers treat file: URLs
// much the same.
func isForDisplay(req *http.Request, contentType string) bool {
	switch req.Header.Get("Sec-Fetch-Dest") {
	case "script", "style", "image", "font", "audio", "video", "track", "worker", "manifest":
		return true
	case "document", "iframe", "frame", "object", "embed":
		return strings.Contains(contentType, "html") || strings.HasPrefix(contentType, "image/")
	}
	return false
}

// fileNames lists the files that a request may mean. A site's root is often a
// subfolder, so /app.css is also looked for beside the page that asks, and in
// each folder above it.
func fileNames(req *http.Request) []string {
	wanted := path.Clean("/" + req.URL.Path)
	if strings.HasSuffix(req.URL.Path, "/") {
		wanted = path.Join(wanted, "index.html")
	}
	names := []string{wanted[1:]}
	referrer, err := url.Parse(req.Referer())
	if err != nil || referrer.Host != req.URL.Host {
		return names
	}
	for dir := path.Dir(path.Clean("/" + referrer.Path)); dir != "/"; dir = path.Dir(dir) {
		names = append(names, path.Join(dir, wanted)[1:])
	}
	return names
}

// contentType names a file's type by its extension. A file that is not UTF-8 is
// left to declare its own encoding.
func contentType(name string, data []byte) string {
	kind := mime.TypeByExtension(path.Ext(name))
	if kind == "" {
		kind = http.DetectContentType(data)
	}
	if !utf8.Valid(data) {
		kind, _, _ = strings.Cut(kind, ";")
	}
	return kind
}
