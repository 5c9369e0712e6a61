package vision

import (
	"context"
	"encoding/base64"
	"errors"
	"image/color"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/httpx"
	"pillion/engines/vision/picture"
	vt "pillion/engines/vision/visiontest"
)

func TestSources(t *testing.T) {
	bare(t)
	dir, png := os.Getenv("HOME"), vt.PNG(vt.Filled(3, 2, color.White))
	path := filepath.Join(dir, "a b#1.png")
	testenv.WriteFiles(t, dir,
		map[string]string{"a b#1.png": string(png), "notes.png": "text", "huge.png": "", "a.svg": "\ufeff<?xml?>\n<svg/>"})
	if err := os.Truncate(filepath.Join(dir, "huge.png"), 1<<30); err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/a.png", http.StatusFound)
		case "/inward":
			http.Redirect(w, r, "http://intranet.example/a.png", http.StatusFound)
		case "/huge":
			w.Header().Set("Content-Length", "1000000000")
		case "/a.png":
			_, _ = w.Write(png)
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	guard := httpx.Guard{
		Proxy: httpx.Direct,
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(map[string]string{"site.example": "93.184.216.34", "intranet.example": "10.0.0.5"}[host])}, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			if strings.HasPrefix(address, "10.") {
				return nil, errors.New("the guard let a private address through")
			}
			return net.Dial("tcp", site.Listener.Addr().String())
		},
	}

	fileURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	for source, name := range map[string]string{
		"a b#1.png": path, path: path, "~/a b#1.png": path, fileURL.String(): path,
		"data:image/png;base64," + base64.StdEncoding.EncodeToString(png): "attached image",
		"HTTP://site.example/moved":                                       "HTTP://site.example/moved",
	} {
		if img, err := Load(t.Context(), source, dir, guard); err != nil || img.Name != name || img.Width != 3 {
			t.Errorf("%s: %+v, %v", source, img, err)
		}
	}
	for source, want := range map[string]string{
		"":                              "no image was named",
		"absent.png":                    "absent.png: ",
		".":                             "a folder",
		"notes.png":                     "notes.png: not an image",
		"huge.png":                      "limit of 64 MiB",
		"a.svg":                         "needs rsvg-convert",
		"data:image/png;base64,!":       "not a valid data URL",
		"http://site.example/gone":      "404 Not Found",
		"http://site.example/huge":      "too large",
		"http://site.example/inward":    "10.0.0.5",
		"http://intranet.example/a.png": "10.0.0.5",
	} {
		if _, err := Load(t.Context(), source, dir, guard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func TestVectorFormatsAreDrawn(t *testing.T) {
	for program, file := range map[string]string{
		"rsvg-convert": `<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10"><rect width="20" height="10" fill="red"/></svg>`,
		"pdftoppm": "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
			"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 20 10]/Contents 4 0 R>>endobj\n" +
			"4 0 obj<</Length 23>>stream\n1 0 0 rg 0 0 20 10 re f\nendstream endobj\ntrailer<</Root 1 0 R>>\n",
	} {
		t.Run(program, func(t *testing.T) {
			testenv.Need(t, program)
			img := imageOf(t, []byte(file))
			pixels, err := img.Pixels(2, 1)
			if err != nil || img.Format != picture.PNG || img.Width != 2*img.Height || pixels.RGBAAt(0, 0) != (color.RGBA{255, 0, 0, 255}) {
				t.Errorf("%dx%d %s: %v", img.Width, img.Height, img.Format, err)
			}
		})
	}
}

func TestClipboard(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-ins are for Linux")
	}
	png := vt.PNG(vt.Filled(3, 2, color.White))
	for _, c := range []struct{ program, script, want string }{
		{"other", "", "needs wl-paste"},
		{"wl-paste", `case "$*" in --list-types) echo image/png;; *"--type image/png") /bin/cat $HOME/png;; esac`, ""},
		{"xclip", `case "$*" in *TARGETS*) echo image/png;; *"clipboard -t image/png -o") /bin/cat $HOME/png;; esac`, ""},
		{"xclip", `echo UTF8_STRING`, "clipboard: it holds no image"},
		{"powershell.exe", "echo " + base64.StdEncoding.EncodeToString(png), ""},
	} {
		bare(t)
		t.Setenv("WSL_DISTRO_NAME", "any")
		home := os.Getenv("HOME")
		testenv.WriteFiles(t, home, map[string]string{"png": string(png)})
		if err := os.WriteFile(filepath.Join(home, c.program), []byte("#!/bin/sh\n"+c.script), 0o700); err != nil {
			t.Fatal(err)
		}
		_, err := Load(t.Context(), Clipboard, "", httpx.Guard{})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.program, err, c.want)
		}
	}
}
