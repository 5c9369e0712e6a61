package project

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/browser"
	"pillion/engines/httpx"
	"pillion/engines/vision"
	"pillion/workspace"
)

// LoadPage renders a URL or an HTML file that the user named. A size of zero
// means the default.
func (e *Env) LoadPage(ctx context.Context, source string, width, height int) (*vision.Image, error) {
	request := browser.Request{URL: source, Width: width, Height: height}
	file, route := browser.CutRoute(source)
	path := vision.LocalPath(file, e.Workspace.Abs("."))
	if path == "" || strings.Contains(source, "://") && !strings.HasPrefix(source, "file:") {
		return e.RenderPage(ctx, source, request)
	}
	if _, err := os.Stat(path); err != nil && lacksScheme(file) {
		return e.LoadPage(ctx, withScheme(source), width, height)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "index.html")
	}
	ws := e.Workspace
	rel, err := ws.Rel(path)
	if err != nil { // a page outside the workspace has its own folder for a site
		rel = filepath.Base(path)
		ws, err = workspace.Open(filepath.Dir(path), workspace.Options{})
	}
	if err != nil {
		return nil, err
	}
	request.URL = rel
	request.Route = route
	request.Files = SiteFiles(ws.NewDraft())
	return e.RenderPage(ctx, path, request)
}

// RenderPage renders a page as the image of that name, under the settings' guard.
func (e *Env) RenderPage(ctx context.Context, name string, request browser.Request) (*vision.Image, error) {
	b, err := browser.Find(e.Config.Browser)
	if err != nil {
		return nil, fmt.Errorf("looking at a page takes a browser: %w", err)
	}
	e.Progress("Rendering the page")
	request.Guard = e.imageGuard()
	return vision.Render(ctx, b, name, request)
}

// SiteFiles lets a page read a draft's files, but for secrets and version control's own.
func SiteFiles(d *workspace.Draft) browser.Files {
	return func(name string) ([]byte, error) {
		if slices.ContainsFunc(strings.Split(name, "/"), workspace.IsVersionControl) {
			return nil, os.ErrNotExist
		}
		file, err := d.Read(name)
		return file.Bytes(), err
	}
}

// lacksScheme reports whether source reads like example.com/a or localhost:3000.
func lacksScheme(source string) bool {
	u, err := url.Parse("//" + source)
	if err != nil || strings.HasPrefix(source, ".") || vision.IsPagePath(u.Host) {
		return false
	}
	return u.Port() != "" || u.Host == "localhost" || strings.Contains(u.Host, ".")
}

// withScheme completes an address as a browser's address bar does.
func withScheme(address string) string {
	if httpx.Loopback("//" + address) {
		return "http://" + address
	}
	return "https://" + address
}
