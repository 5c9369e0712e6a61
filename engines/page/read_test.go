package page

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pillion/engines/httpx"
)

var loopback = httpx.Guard{AllowPrivate: true, Proxy: httpx.Direct}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func reply(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		fmt.Fprint(w, body)
	}
}

func TestReadsEachKindOfText(t *testing.T) {
	code := "func a() {\n\tgo test ./...\n}\n"
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for name, c := range map[string]struct{ contentType, body, want string }{
		"a charset in the header":    {"text/html; charset=windows-1251", "\xEC\xE8\xF0", "мир"},
		"Shift_JIS in a meta tag":    {"text/html", "<meta charset=Shift_JIS>\x94\x4C", "猫"},
		"GBK in a meta tag":          {"text/html", `<meta http-equiv=Content-Type content="text/html; charset=gbk">` + "\xC3\xA8", "猫"},
		"undeclared UTF-8, far down": {"text/html", padding + "café", "café"},
		"undeclared Latin-1":         {"text/html", padding + "caf\xE9", "café"},
		"a meta tag far down": {"text/html", padding + "<meta name=a content='charset=gbk'>" +
			"<meta charset=windows-1251>\xEC\xE8\xF0", "мир"},
		"http-equiv far down":         {"text/html", padding + "<META HTTP-EQUIV=Content-Type CONTENT='text/html; CHARSET=gbk'>\xC3\xA8", "猫"},
		"seven bits, far down":        {"text/html", padding + "<meta charset=iso-2022-jp>\x1b$BG-\x1b(B", "猫"},
		"an XML declaration":          {"application/xhtml+xml", `<?xml version="1.0" encoding="koi8-r"?>` + "\xCD\xC9\xD2", "мир"},
		"Markdown":                    {"text/markdown", "# T\n`[a](b)`\n```\n[c](d)\n```\n", "# T\n`[a](b)`\n```\n[c](d)\n```\n"},
		"UTF-16":                      {"text/plain", "\xFF\xFEh\x00i\x00", "hi"},
		"a byte-order mark":           {"text/plain", "\uFEFFhi", "hi"},
		"plain text":                  {"text/plain", code, code},
		"HTML that is served as text": {"text/plain", "<html><b>x</b>", "<html><b>x</b>"},
		"JSON":                        {"application/json", `{"a": [1,  "é"]}`, `{"a": [1,  "é"]}`},
		"source sent as a download":   {"application/octet-stream", code, code},
		"HTML with no type":           {"", "<!doctype html><h1>T</h1>", "# T"},
		"a page of three megabytes":   {"text/html", "<script>" + strings.Repeat(" ", 3<<20) + "</script>hi", "hi"},
	} {
		t.Run(name, func(t *testing.T) {
			p := value(Reader{Guard: loopback}.Read(t.Context(), serve(t, reply(c.contentType, c.body))))(t)
			if p.Content != c.want || p.Status != 200 {
				t.Errorf("got %q (%d), want %q", p.Content, p.Status, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"not found":                      {http.NotFound, "HTTP 404 Not Found"},
		"unavailable":                    {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }, "HTTP 503"},
		"a picture":                      {reply("image/png", "\x89PNG\r\n\x1a\n\x00\x00"), "binary (image/png)"},
		"an archive that is called HTML": {reply("text/html", "PK\x03\x04\x00\x00"), "binary (application/zip)"},
		"a damaged PDF":                  {reply("application/pdf", "%PDF-1.4\nnonsense"), "PDF is damaged"},
		"a redirect loop":                {http.RedirectHandler("/", http.StatusFound).ServeHTTP, "redirects"},
		"a loop of refreshes": {func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "<html><meta http-equiv=refresh content='0;%sx'>", r.URL)
		}, "redirects"},
		"an empty file":        {reply("text/plain", "\n"), "has no text"},
		"HTML with no text":    {reply("text/html", "<title>T</title><img src=a>"), "has no text"},
		"a redirect to a file": {http.RedirectHandler("file:///x", http.StatusFound).ServeHTTP, "not an http"},
		"an encoding that was not asked for": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, "abc")
		}, `encoding "br"`},
		"a declared size past the limit": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(MaxText+1))
			fmt.Fprint(w, strings.Repeat("a", 1000))
		}, "too large"},
		"a body that is cut short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "5000")
			fmt.Fprint(w, strings.Repeat("a", 1000))
		}, "unexpected EOF"},
		"a compression bomb without end": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for chunk, err := bytes.Repeat([]byte("a"), 1<<20), error(nil); err == nil; err = packed.Flush() {
				_, _ = packed.Write(chunk) // Flush repeats the error
				w.(http.Flusher).Flush()
			}
		}, "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Reader{Guard: loopback}.Read(t.Context(), serve(t, c.handler))
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestRefreshIsARedirect(t *testing.T) {
	for source, want := range map[string]string{
		`<meta http-equiv=Refresh content="0; URL='new?a=b'">Moved`:             "new",
		`<meta http-equiv=refresh content=60>old`:                               "old",
		`<meta http-equiv=refresh content="0;url=file:///new">old`:              "old",
		`<noscript><meta http-equiv=refresh content="0;url=new"></noscript>old`: "old",
		`<meta http-equiv=refresh content="9;url=new">` + paragraphs("old", 10): "old",
	} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			reply("text/html", map[string]string{"/": source, "/new": "new"}[r.URL.Path])(w, r)
		})
		if p := value(Reader{Guard: loopback}.Read(t.Context(), address))(t); !strings.HasPrefix(p.Content, want) {
			t.Errorf("%s gave %q", source, p.Content)
		}
	}
}

func TestGuardNamesTheAddressOnEveryHop(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://docs.example/", http.StatusFound)
	})
	guard := httpx.Guard{
		Proxy: httpx.Direct,
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			addresses := map[string]string{"docs.example": "127.0.0.1", "public.example": "93.184.216.34"}
			return []netip.Addr{netip.MustParseAddr(addresses[host])}, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			if address != "93.184.216.34:80" {
				t.Errorf("dialled %s", address)
			}
			return net.Dial("tcp", strings.TrimPrefix(site, "http://"))
		},
	}
	for _, address := range []string{"http://docs.example/", "http://public.example/"} {
		_, err := Reader{Guard: guard, CacheDir: t.TempDir()}.Read(t.Context(), address)
		_, blocked := errors.AsType[*httpx.BlockedError](err)
		if !blocked || !strings.Contains(err.Error(), "127.0.0.1") || !strings.Contains(err.Error(), "hosts-file") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestCache(t *testing.T) {
	past := time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)
	future := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for name, c := range map[string]struct {
		headers          []string
		requests, bodies int32 // for three reads
	}{
		"fresh":               {[]string{"Cache-Control: public, max-age=600"}, 1, 1},
		"fresh by Expires":    {[]string{"Expires: " + future}, 1, 1},
		"max-age comes first": {[]string{"Expires: " + future, "Cache-Control: max-age=0"}, 3, 3},
		"aged on the way":     {[]string{"Cache-Control: max-age=600", "Age: 600"}, 3, 3},
		"ETag":                {[]string{`ETag: "v1"`}, 3, 1},
		"Last-Modified":       {[]string{"Last-Modified: " + past}, 3, 1},
		"no-cache":            {[]string{"Cache-Control: no-cache, max-age=600", `ETag: "v1"`}, 3, 1},
		"no-store":            {[]string{"Cache-Control: max-age=600, no-store", `ETag: "v1"`}, 3, 3},
		"varies by anything":  {[]string{"Cache-Control: max-age=600", "Vary: *"}, 3, 3},
		"nothing said":        {nil, 3, 3},
	} {
		t.Run(name, func(t *testing.T) {
			var requests, bodies atomic.Int32
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				for _, header := range c.headers {
					name, value, _ := strings.Cut(header, ": ")
					w.Header().Set(name, value)
				}
				if r.Header.Get("If-None-Match") == `"v1"` || r.Header.Get("If-Modified-Since") == past {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				bodies.Add(1)
				reply("text/html; charset=windows-1251", "<h1>\xEC\xE8\xF0</h1>")(w, r)
			})
			reader := Reader{Guard: loopback, CacheDir: t.TempDir()}
			for i := range 3 {
				if p := value(reader.Read(t.Context(), fmt.Sprint(address, "#", i)))(t); p.Content != "# мир" {
					t.Errorf("read %d gave %q", i, p.Content)
				}
			}
			if requests.Load() != c.requests || bodies.Load() != c.bodies {
				t.Errorf("%d requests and %d bodies", requests.Load(), bodies.Load())
			}
			if files := value(os.ReadDir(reader.CacheDir))(t); (len(files) == 1) != (c.bodies == 1) {
				t.Errorf("the cache holds %v", files)
			}
		})
	}
}

func TestCacheServesNothingStaleDamagedOrGuarded(t *testing.T) {
	var version atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", r.URL.Path[1:])
		w.Header().Set("ETag", fmt.Sprintf(`"%d"`, version.Add(1)))
		fmt.Fprint(w, "version ", version.Load())
	})
	reader := Reader{Guard: loopback, CacheDir: t.TempDir()}
	read := func(path, want string) {
		t.Helper()
		if got := value(reader.Read(t.Context(), address+path))(t).Content; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	read("/no-cache", "version 1")
	read("/no-cache", "version 2")
	read("/max-age=600", "version 3")
	for _, file := range value(filepath.Glob(filepath.Join(reader.CacheDir, "*")))(t) {
		must(t, os.Truncate(file, value(os.Stat(file))(t).Size()-1))
	}
	read("/max-age=600", "version 4")

	reader.Guard.AllowPrivate = false
	if _, err := reader.Read(t.Context(), address+"/max-age=600"); err == nil {
		t.Error("the cache let a private page past the guard")
	}
}

func TestCacheIsBounded(t *testing.T) {
	reader := Reader{Guard: loopback, CacheDir: t.TempDir()}
	for i, name := range []string{"newer", "older"} {
		path, when := filepath.Join(reader.CacheDir, name), time.Now().Add(-time.Duration(i+1)*time.Hour)
		must(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, cacheBytes/2), os.Chtimes(path, when, when)))
	}
	value(reader.Read(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"a"`)
		fmt.Fprint(w, "text")
	})))(t)
	if files := value(os.ReadDir(reader.CacheDir))(t); len(files) != 2 || files[1].Name() != "newer" {
		t.Errorf("the cache holds %v", files)
	}
}
