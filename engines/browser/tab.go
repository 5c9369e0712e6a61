package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"pillion/engines/secret"
)

//go:embed watch.js
var watchScript string

const (
	// quiet is how long a page must have had nothing to do to count as settled.
	quiet        = 60 * time.Millisecond
	pollInterval = 20 * time.Millisecond
	// loadPatience is the longest wait for a page to settle, and scriptPatience
	// the longest once only its scripts keep it busy.
	loadPatience   = 10 * time.Second
	scriptPatience = 3 * time.Second

	maxHTML = 16 << 20 // characters
)

var errCrashed = errors.New("the page crashed the browser's tab")

// tab is the one tab of a browser.
type tab struct {
	devtools *devtools
	session  string
	proxy    *proxy
	activity *activity
}

// visit opens the page, lets it settle and reads it.
func visit(ctx context.Context, d *devtools, proxy *proxy, r Request) (*Page, error) {
	t, err := openTab(ctx, d, proxy)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	d.listen(func(event message) {
		switch event.Method {
		case "Inspector.targetCrashed":
			fail(errCrashed)
		case "Page.javascriptDialogOpening":
			go t.send("Page.handleJavaScriptDialog", params{"accept": false})
		default:
			t.activity.record(event)
		}
	})
	if err := t.navigate(ctx, r); err != nil {
		return nil, err
	}
	settled, err := t.settle(ctx)
	if err == nil && r.Screenshot {
		moved := t.scrollThrough(ctx)
		if moved && settled {
			settled, err = t.settle(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	if document := t.activity.mainDocument(); document.failure != "" {
		return nil, t.loadError(document.failure) // a script went on to a page that does not load
	}
	if !settled {
		t.freeze()
	}
	page, err := t.read(ctx, r)
	if err != nil {
		return nil, err
	}
	page.Unsettled = !settled
	return page, nil
}

// openTab opens a tab in a context of its own, which alone uses the proxy.
func openTab(ctx context.Context, d *devtools, proxy *proxy) (*tab, error) {
	var ids struct{ BrowserContextID, TargetID, SessionID string }
	err := d.call(ctx, "", "Target.createBrowserContext", params{"proxyServer": proxy.address, "proxyBypassList": "<-loopback>"}, &ids)
	if err != nil {
		return nil, err
	}
	d.send("", "Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": ids.BrowserContextID})
	err = d.call(ctx, "", "Target.createTarget", params{"url": "about:blank", "browserContextId": ids.BrowserContextID}, &ids)
	if err != nil {
		return nil, err
	}
	err = d.call(ctx, "", "Target.attachToTarget", params{"targetId": ids.TargetID, "flatten": true}, &ids)
	if err != nil {
		return nil, err
	}
	// A tab's id is that of its main frame too.
	watched := &activity{mainFrame: ids.TargetID, requests: map[string]bool{}}
	return &tab{devtools: d, session: ids.SessionID, proxy: proxy, activity: watched}, nil
}

func (t *tab) send(method string, p params) { t.devtools.send(t.session, method, p) }

func (t *tab) call(ctx context.Context, method string, p params, result any) error {
	return t.devtools.call(ctx, t.session, method, p, result)
}

// evaluate runs a script in the page and decodes its value.
func (t *tab) evaluate(ctx context.Context, script string, value any) error {
	var reply struct {
		Result struct {
			Value       json.RawMessage
			Description string
		}
	}
	p := params{"expression": script, "returnByValue": true, "awaitPromise": true}
	if err := t.call(ctx, "Runtime.evaluate", p, &reply); err != nil {
		return err
	}
	if reply.Result.Value == nil {
		return errors.New("the page could not be read: " + reply.Result.Description)
	}
	return json.Unmarshal(reply.Result.Value, value)
}

// navigate returns once the page's server has begun to answer.
func (t *tab) navigate(ctx context.Context, r Request) error {
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		t.send(domain+".enable", nil)
	}
	t.send("Page.addScriptToEvaluateOnNewDocument", params{"source": watchScript})
	// Commands run in order, so this reply says that the others have taken effect too.
	size := params{"width": r.Width, "height": r.Height, "deviceScaleFactor": 1, "mobile": false}
	if err := t.call(ctx, "Emulation.setDeviceMetricsOverride", size, nil); err != nil {
		return err
	}
	var result struct {
		ErrorText  string
		IsDownload bool
	}
	if err := t.call(ctx, "Page.navigate", params{"url": t.proxy.start()}, &result); err != nil {
		return err
	}
	switch {
	case result.IsDownload:
		return errors.New("it is a download, not a page")
	case result.ErrorText != "":
		return t.loadError(result.ErrorText)
	}
	return nil
}

// loadError explains why the main document did not load. code is the browser's reason.
func (t *tab) loadError(code string) error {
	document := t.activity.mainDocument()
	if cause := t.proxy.failure(document.url); cause != nil {
		return cause
	}
	if document.status >= 400 {
		return fmt.Errorf("the server answered %d with no page", document.status)
	}
	return fmt.Errorf("the browser could not load %s: %s", secret.Scrub(t.proxy.shorten(document.url)), code)
}

// settle waits until the page has loaded and has had nothing to do for a
// moment. It gives up in time for the page to be read before ctx ends.
func (t *tab) settle(ctx context.Context) (settled bool, err error) {
	deadline, _ := ctx.Deadline()
	waiting, cancel := context.WithTimeout(ctx, min(loadPatience, time.Until(deadline)*2/3))
	defer cancel()
	for waiting.Err() == nil && t.activity.mainDocument().failure == "" {
		var milliseconds float64
		// This also fails between two documents, and the next round asks again.
		if err := t.evaluate(waiting, "__pillionIdle()", &milliseconds); errors.Is(err, errDisconnected) {
			return false, err
		}
		scriptsIdle := time.Duration(milliseconds * float64(time.Millisecond))
		networkIdle := t.activity.networkIdle()
		if min(scriptsIdle, networkIdle) >= quiet {
			return true, nil
		}
		if networkIdle >= scriptPatience {
			break
		}
		time.Sleep(pollInterval)
	}
	return false, context.Cause(ctx)
}

// scrollScript shows each part of a long page for two frames, and evaluates to whether there was more than one.
const scrollScript = `(async () => {
  const start = scrollY;
  const end = Math.min(document.documentElement.scrollHeight, %d);
  if (end <= innerHeight) return false;
  const stop = performance.now() + %d;
  const show = async (top) => {
    scrollTo({top, behavior: "instant"});
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  };
  for (let top = 0; top < end && performance.now() < stop; top += innerHeight / 2) await show(top);
  await show(start);
  return true;
})()`

// scrollThrough brings out what a page loads or reveals only once it is in view. It reports whether the page moved.
func (t *tab) scrollThrough(ctx context.Context) (moved bool) {
	deadline, _ := ctx.Deadline()
	limit := min(scriptPatience, time.Until(deadline)/4)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The script leaves itself time to scroll back. A page that does not answer is pictured as it stands.
	_ = t.evaluate(ctx, fmt.Sprintf(scrollScript, MaxHeight, (limit*2/3).Milliseconds()), &moved)
	return moved
}

// freeze stops a page's loading and its scripts, even one in an endless loop.
func (t *tab) freeze() {
	t.send("Emulation.setScriptExecutionDisabled", params{"value": true})
	t.send("Runtime.terminateExecution", nil)
	t.send("Page.stopLoading", nil)
}

// readScript evaluates to the fields of a Page that the DOM has. What web components
// show is written as <template shadowrootmode>, by Chrome 125 and later.
const readScript = `(() => {
  const root = document.documentElement;
  document.querySelectorAll("noscript").forEach((e) => e.remove());
  const rootsIn = (parent) =>
    [...parent.querySelectorAll("*")].flatMap((e) => e.shadowRoot ? [e.shadowRoot, ...rootsIn(e.shadowRoot)] : []);
  const shadowRoots = rootsIn(document);
  const html = (shadowRoots.length > 0 && root.getHTML ? root.getHTML({shadowRoots}) : root?.outerHTML) ?? "";
  const tooLarge = html.length > %d;
  return {url: location.href, title: document.title, html: tooLarge ? "" : html, tooLarge,
    width: root?.scrollWidth, height: root?.scrollHeight};
})()`

func (t *tab) read(ctx context.Context, r Request) (*Page, error) {
	var dom struct {
		URL, Title, HTML string
		Width, Height    int
		TooLarge         bool
	}
	// freeze's termination hits the next script to run, which may be this one.
	script := fmt.Sprintf(readScript, maxHTML)
	if t.evaluate(ctx, script, &dom) != nil {
		if err := t.evaluate(ctx, script, &dom); err != nil {
			return nil, err
		}
	}
	if dom.TooLarge {
		return nil, fmt.Errorf("the page is larger than the limit of %d MiB", maxHTML>>20)
	}
	page := &Page{
		URL: t.proxy.shorten(dom.URL), Status: cmp.Or(t.activity.mainDocument().status, 200),
		Title: dom.Title, HTML: dom.HTML, Width: dom.Width, Height: dom.Height,
	}
	if r.Screenshot {
		var err error
		page.Screenshot, err = t.screenshot(ctx, r, dom.Height)
		if err != nil {
			return nil, err
		}
		_ = t.evaluate(ctx, elementsScript, &page.Elements) // the picture is of use without them
	}
	page.Errors = t.activity.consoleErrors(t.proxy)
	page.Refused = t.proxy.refused()
	return page, nil
}

// finishAnimations skips fade-ins and the like to their ends. Endless ones go on.
const finishAnimations = `document.getAnimations().forEach((a) => { try { a.finish() } catch {} })`

func (t *tab) screenshot(ctx context.Context, r Request, contentHeight int) ([]byte, error) {
	t.send("Runtime.evaluate", params{"expression": finishAnimations})
	height := min(max(contentHeight, r.Height), MaxHeight)
	var shot struct{ Data []byte }
	err := t.call(ctx, "Page.captureScreenshot", params{
		"format": "png", "optimizeForSpeed": true, "captureBeyondViewport": height > r.Height,
		"clip": params{"x": 0, "y": 0, "width": r.Width, "height": height, "scale": 1},
	}, &shot)
	return shot.Data, err
}
