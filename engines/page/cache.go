package page

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pillion/workspace/atomicfile"
)

const (
	cacheFormat  = 1
	cacheBytes   = 64 << 20
	cacheEntries = 500
)

// cache is a private HTTP cache on disk. It works hop by hop, so a redirect is
// always asked for again. A page is only ever a copy, so a failure to read or
// write one is a miss and not an error.
type cache struct {
	dir string
	// private keeps apart what was fetched with the guard off, which the guard
	// must not be able to serve once it is on again.
	private bool
	next    http.RoundTripper
}

// entry is the first line of a cache file. The body follows it.
type entry struct {
	Format  int         `json:"format"`
	Header  http.Header `json:"header"`
	Expires time.Time   `json:"expires"`
	Size    int         `json:"size"`
	body    []byte
}

func (c *cache) RoundTrip(req *http.Request) (*http.Response, error) {
	address := *req.URL
	address.Fragment, address.RawFragment = "", ""
	path := filepath.Join(c.dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.private, address.String()))))
	held := load(path)
	if held != nil && time.Now().Before(held.Expires) {
		return held.response(req), nil
	}
	asked := req
	if held != nil {
		asked = req.Clone(req.Context())
		if tag := held.Header.Get("Etag"); tag != "" {
			asked.Header.Set("If-None-Match", tag)
		} else if date := held.Header.Get("Last-Modified"); date != "" {
			asked.Header.Set("If-Modified-Since", date)
		}
	}
	resp, err := c.next.RoundTrip(asked)
	if err != nil {
		return nil, err
	}
	if held != nil && resp.StatusCode == http.StatusNotModified {
		resp.Body.Close()
		resp.Header.Del("Content-Type") // of the empty reply, not of the page
		if held.update(resp.Header) {
			c.store(path, held)
		} else {
			os.Remove(path)
		}
		return held.response(req), nil
	}
	fresh := &entry{Format: cacheFormat, Header: http.Header{}}
	if resp.StatusCode == http.StatusOK && fresh.update(resp.Header) {
		resp.Body = &recorder{ReadCloser: resp.Body, done: func(body []byte) {
			fresh.body = body
			c.store(path, fresh)
		}}
	} else if held != nil {
		os.Remove(path)
	}
	return resp, nil
}

// update takes in a response's headers, and reports whether the entry may be
// kept and is of any use.
func (e *entry) update(h http.Header) bool {
	for _, name := range []string{"Content-Type", "Content-Encoding", "Cache-Control", "Expires", "Etag", "Last-Modified"} {
		if values := h.Values(name); len(values) > 0 {
			e.Header[name] = values
		}
	}
	now := time.Now()
	var life time.Duration
	if expires, err := http.ParseTime(e.Header.Get("Expires")); err == nil {
		sent, err := http.ParseTime(h.Get("Date"))
		if err != nil {
			sent = now
		}
		life = expires.Sub(sent)
	}
	revalidate := false
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(e.Header["Cache-Control"], ",")), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
		switch name {
		case "no-store":
			return false
		case "no-cache":
			revalidate = true
		case "max-age":
			life = seconds(value)
		}
	}
	life -= seconds(h.Get("Age"))
	if revalidate {
		life = 0
	}
	e.Expires = now.Add(life)
	return h.Get("Vary") != "*" && (life > 0 || e.Header.Get("Etag") != "" || e.Header.Get("Last-Modified") != "")
}

func seconds(text string) time.Duration {
	n, _ := strconv.ParseUint(strings.Trim(text, `"`), 10, 31) // zero if malformed, the largest if too large
	return time.Duration(n) * time.Second
}

func (e *entry) response(req *http.Request) *http.Response {
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        e.Header,
		Body:          io.NopCloser(bytes.NewReader(e.body)),
		ContentLength: int64(len(e.body)),
		Request:       req,
	}
}

func load(path string) *entry {
	data, err := os.ReadFile(path)
	head, body, _ := bytes.Cut(data, []byte("\n"))
	e := &entry{body: body}
	if err != nil || json.Unmarshal(head, e) != nil || e.Format != cacheFormat || e.Size != len(body) || e.Header == nil {
		return nil
	}
	return e
}

// store writes an entry in one step, for other processes' sake. It does not
// sync: load notices a file that a crash cut short.
func (c *cache) store(path string, e *entry) {
	e.Size = len(e.body)
	head, err := json.Marshal(e)
	if err != nil {
		return
	}
	_ = atomicfile.WriteUnflushed(path, slices.Concat(head, []byte("\n"), e.body)) // the page is then fetched again
	c.evict()
}

// evict removes the oldest files until the rest are within bounds.
func (c *cache) evict() {
	names, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, name := range names {
		if info, err := name.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, file := range files {
		total += file.Size()
		if total > cacheBytes || i >= cacheEntries {
			os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}

// recorder hands over a body once all of it has been read.
type recorder struct {
	io.ReadCloser
	body []byte
	done func([]byte)
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.body = append(r.body, p[:n]...)
	if err == io.EOF && r.done != nil {
		r.done(r.body)
		r.done = nil
	}
	return n, err
}
