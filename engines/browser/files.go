package browser

import (
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"
)

// serveFile answers a page's request for one of its files. Folders are not listed.
func serveFile(w http.ResponseWriter, req *http.Request, files fs.FS) {
	for _, name := range fileNames(req) {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			continue
		}
		w.Header().Set("Content-Type", contentType(name, data))
		_, _ = w.Write(data) // the browser may have gone
		return
	}
	http.NotFound(w, req)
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
