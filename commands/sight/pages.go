package sight

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/url"
	"strconv"

	"pillion/commands/project"
	"pillion/engines/agent/tools"
	"pillion/engines/browser"
	"pillion/engines/vision"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

// window is how a page is opened. A size of zero means the default.
type window struct {
	width, height int
	network       bool
}

// Listens implements tools.Eyes.
func (e *Eyes) Listens(ctx context.Context, address *url.URL) (listens, sealed bool) {
	if e.Shell == nil || !e.Shell.Serving() {
		return false, false
	}
	conn, err := e.Shell.Dial(ctx, e.Draft, portOf(address))
	if err != nil {
		return false, false
	}
	conn.Close()
	sealed, _ = e.Shell.Sealed(ctx) // it is open, so this cannot fail
	return true, sealed
}

func portOf(address *url.URL) int {
	usual := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	port, _ := strconv.Atoi(cmp.Or(address.Port(), usual)) // nothing listens on 0
	return port
}

// openShadow returns the view that commands run in, or nil if none has run.
func (e *Eyes) openShadow(ctx context.Context) (*shadow.View, error) {
	if e.Shell == nil || !e.Shell.IsOpen() {
		return nil, nil
	}
	return e.Shell.Base(ctx, e.Draft)
}

// renderOwn renders an HTML file or the page of a server in the shadow, with the draft's edits.
func (e *Eyes) renderOwn(ctx context.Context, target tools.Target, w window) (*vision.Image, error) {
	view, err := e.openShadow(ctx)
	if err == nil && view != nil && target.Kind == tools.ShadowTarget {
		_, err = view.Sync(ctx, e.Draft)
	}
	if err != nil {
		return nil, err
	}
	return e.render(ctx, target, w, view)
}

// render renders a page whose scripts nobody has approved. Unless the window has
// network, they reach nothing but the page's files and the view, which may be nil.
func (e *Eyes) render(ctx context.Context, target tools.Target, w window, view *shadow.View) (*vision.Image, error) {
	request := browser.Request{URL: target.Name, Width: w.width, Height: w.height, Offline: !w.network}
	if view != nil {
		request.Loopback = loopbackOf(view, target)
	}
	if target.Kind == tools.FileTarget {
		rel, err := target.Draft.Workspace().Rel(target.Name)
		if err != nil {
			return nil, err
		}
		request.URL = rel
		request.Route = target.Route
		request.Files = project.SiteFiles(target.Draft)
		if view != nil && target.Draft == e.Draft {
			request.Files = withBuilt(ctx, request.Files, e.Draft.Workspace(), view)
		}
	}
	return e.Env.RenderPage(ctx, request.URL, request)
}

// loopbackOf returns what dials a view's loopback for a page. That of an unsealed
// view is the user's, of which the page gets only the port that was approved.
func loopbackOf(view *shadow.View, target tools.Target) func(context.Context, string, string) (net.Conn, error) {
	approved := 0
	if address, err := url.Parse(target.Name); err == nil && target.Kind == tools.ShadowTarget {
		approved = portOf(address)
	}
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		port := portOf(&url.URL{Host: address})
		if !view.Sealed() && port != approved {
			return nil, browser.ErrOffline
		}
		return view.Dial(ctx, port)
	}
}

// withBuilt adds the ignored files that commands have made, such as dist/index.html.
// Those stay in the shadow and never join the draft.
func withBuilt(ctx context.Context, files browser.Files, ws *workspace.Workspace, view *shadow.View) browser.Files {
	return func(name string) ([]byte, error) {
		if ws.Ignorer().Ignored(name, false) && !ws.Secret(name) {
			if data, ok := readInShadow(ctx, view, name); ok {
				return data, nil
			}
		}
		return files(name)
	}
}

func readInShadow(ctx context.Context, view *shadow.View, name string) (data []byte, ok bool) {
	const maxFile = 64 << 20
	cat, err := view.Start(shadow.Command{Argv: []string{"cat", "./" + name}})
	if err != nil {
		return nil, false
	}
	stop := context.AfterFunc(ctx, cat.Stop)
	defer stop()
	defer cat.Stderr.Close()
	cat.Stdin.Close()
	var content bytes.Buffer
	_, err = content.ReadFrom(io.LimitReader(cat.Stdout, maxFile))
	cat.Stdout.Close() // which fails a cat that has more
	exit, waitErr := cat.Wait()
	return content.Bytes(), err == nil && waitErr == nil && exit.ExitCode == 0
}
