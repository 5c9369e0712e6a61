package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/net/websocket"

	"pillion/editors/testenv"
	"pillion/engines/httpx"
)

func chromium(t testing.TB) Browser { return Browser{Program: testenv.Need(t, "chromium")} }

// network is a made-up internet. Its resolver knows the public site.example and
// the private intranet.example, and its dialer leads to one server of the test's.
type network struct {
	server *httptest.Server

	mu              sync.Mutex
	looked, dialled []string
}

const publicAddress = "93.184.216.34"

func newNetwork(t testing.TB, pages map[string]string) (*network, *http.ServeMux) {
	mux := http.NewServeMux()
	for path, page := range pages {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, page)
		})
	}
	mux.HandleFunc("/stuck", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.Handle("/socket", websocket.Handler(func(c *websocket.Conn) { _, _ = io.WriteString(c, "by socket") }))
	n := &network{server: httptest.NewServer(mux)}
	t.Cleanup(n.server.Close)
	return n, mux
}

func (n *network) guard() httpx.Guard {
	return httpx.Guard{Proxy: httpx.Direct, Dial: n.dial, Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.looked = append(n.looked, host)
		switch {
		case host == "site.example":
			return []netip.Addr{netip.MustParseAddr(publicAddress)}, nil
		case strings.HasSuffix(host, "intranet.example"):
			return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
		}
		return nil, nil
	}}
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialled = append(n.dialled, address)
	n.mu.Unlock()
	return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
}

// seen returns the names that were resolved and the addresses that were dialled.
func (n *network) seen() (looked, dialled []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(n.looked))), slices.Compact(slices.Sorted(slices.Values(n.dialled)))
}

func render(t *testing.T, r Request) *Page {
	t.Helper()
	page, err := chromium(t).Render(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestAPageIsReadAfterItsScripts(t *testing.T) {
	n, _ := newNetwork(t, map[string]string{"/data": "by fetch", "/app": `<!doctype html><title>App</title>
		<body style="margin:0;height:1500px;background:#00f"><form><input name=email><input type=password></form><img src=/gone.png>
		<script>
		const show = (text) => document.body.append("[" + text + "]");
		alert("hello");
		setTimeout(async () => show(await (await fetch("/data")).text()), 300);
		new WebSocket("ws://site.example/socket").onmessage = (m) => show(m.data);
		new EventSource("/stuck");
		(function poll() { setTimeout(poll, 20) })();
		show(innerWidth);
		console.error("bad", 42);
		missing();
		</script>`})
	page := render(t, Request{URL: "http://site.example/app", Guard: n.guard(), Width: 400, Screenshot: true})
	wantIn(t, page.HTML, "[by fetch]", "[by socket]", "[400]")
	wantIn(t, strings.Join(page.Errors, "\n"), "bad 42", "missing is not defined at http://site.example/app:12", "404", "gone.png")
	if page.Title != "App" || page.Status != 200 || page.Unsettled || len(page.Errors) != 3 {
		t.Errorf("%q, %d, unsettled: %v, %q", page.Title, page.Status, page.Unsettled, page.Errors)
	}
	shot, err := png.Decode(bytes.NewReader(page.Screenshot))
	if err != nil {
		t.Fatal(err)
	}
	if red, _, blue, _ := shot.At(200, 1400).RGBA(); shot.Bounds().Dx() != 400 || shot.Bounds().Dy() != 1500 || red != 0 || blue != 0xffff {
		t.Errorf("the screenshot is %v, and %v near its end", shot.Bounds(), shot.At(200, 1400))
	}
	if looked, _ := n.seen(); !slices.Equal(looked, []string{"site.example"}) {
		t.Errorf("the browser asked for %v", looked)
	}
}

func TestAPageThatIsDrawnLate(t *testing.T) {
	n, _ := newNetwork(t, map[string]string{"/app": `<!doctype html><body style="margin:0">Loading…<script>
		const timer = setInterval(() => {
			clearInterval(timer);
			document.body.innerHTML = '<div style="height:3000px">drawn</div><div id=end style="height:100px"></div>';
			new IntersectionObserver(([seen]) => seen.isIntersecting && (end.style.background = "#00f")).observe(end);
		}, 400);
		</script>`})
	page := render(t, Request{URL: "http://site.example/app", Guard: n.guard(), Width: 400, Screenshot: true})
	shot, err := png.Decode(bytes.NewReader(page.Screenshot))
	if err != nil {
		t.Fatal(err)
	}
	if red, _, blue, _ := shot.At(200, 3050).RGBA(); red != 0 || blue != 0xffff || page.Unsettled {
		t.Errorf("the screenshot is %v, and %v where scrolling colours it; unsettled: %v", shot.Bounds(), shot.At(200, 3050), page.Unsettled)
	}
}

func TestConsoleErrorsReadAsInTheBrowser(t *testing.T) {
	files := fstest.MapFS{"a.html": {Data: []byte(`<!doctype html><link rel=stylesheet href=gone.css>text<script>
		console.error("%cNo key in <%s>", "color: red", "List", 1234567890, null, undefined);
		console.error({code: 42});
		Promise.reject({status: 500});
		</script>`)}}
	page := render(t, Request{URL: "a.html", Files: files.ReadFile, Offline: true})
	wantIn(t, strings.Join(page.Errors, "\n"), "No key in <List> 1234567890 null undefined", "{code: 42}", "{status: 500}",
		"404 (Not Found) (gone.css)")
}

func TestEveryRequestOfAPageMeetsTheGuard(t *testing.T) {
	// Whatever went around the proxy would arrive at one of these two.
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	n, mux := newNetwork(t, map[string]string{"/page": fmt.Sprintf(`<body>
		<img src="http://img.intranet.example/"><img src="https://tls.intranet.example/"><img src="/moved"><img src="http://%[1]s/">
		<iframe src="http://frame.intranet.example/"></iframe>
		<script>
		new WebSocket("ws://socket.intranet.example/");
		new WebSocket("ws://%[1]s/");
		const busy = setInterval(() => document.body.append("."), 10);
		const worker = new Worker(URL.createObjectURL(new Blob(['fetch("http://worker.intranet.example/").catch(() => postMessage(1))'])));
		const peer = new RTCPeerConnection({iceServers: [
			{urls: "stun:%[2]s"}, {urls: ["turn:%[2]s", "turn:%[1]s?transport=tcp"], username: "u", credential: "c"}]});
		peer.createDataChannel("x");
		peer.setLocalDescription();
		Promise.all([
			new Promise((done) => (worker.onmessage = done)),
			new Promise((done) => (peer.onicecandidate = (e) => e.candidate || done())),
		]).then(() => clearInterval(busy));
		</script>`, tcp.Addr(), udp.LocalAddr())})
	mux.Handle("/moved", http.RedirectHandler("http://moved.intranet.example/", http.StatusFound))

	page := render(t, Request{URL: "http://site.example/page", Guard: n.guard()})
	wantIn(t, strings.Join(page.Refused, " "), "127.0.0.1", "img.", "tls.", "moved.", "frame.", "socket.", "worker.")
	wantIn(t, strings.Join(page.Errors, "\n"), "img.intranet.example resolves to 10.0.0.7")
	if _, dialled := n.seen(); !slices.Equal(dialled, []string{publicAddress + ":80"}) {
		t.Errorf("dialled %v", dialled)
	}
	// The browser has ended, so anything that it sent is already queued.
	_ = tcp.(*net.TCPListener).SetDeadline(time.Now().Add(50 * time.Millisecond))
	if _, err := tcp.Accept(); err == nil {
		t.Error("a connection went around the proxy")
	}
	_ = udp.SetDeadline(time.Now().Add(50 * time.Millisecond))
	if _, _, err := udp.ReadFrom(make([]byte, 2048)); err == nil {
		t.Error("a datagram went around the proxy")
	}
}

func TestAPageThatLeadsToAPrivateAddressIsAnError(t *testing.T) {
	n, mux := newNetwork(t, map[string]string{"/script": `<script>location = "https://intranet.example/"</script>`})
	mux.Handle("/moved", http.RedirectHandler("http://intranet.example/", http.StatusFound))
	for _, path := range []string{"/moved", "/script"} {
		_, err := chromium(t).Render(t.Context(), Request{URL: "http://site.example" + path, Guard: n.guard()})
		if blocked, ok := errors.AsType[*httpx.BlockedError](err); !ok || blocked.Host != "intranet.example" {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestHTTPSIsTunnelledAndItsCertificateChecked(t *testing.T) {
	n := &network{server: httptest.NewUnstartedServer(http.NotFoundHandler())}
	n.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	n.server.StartTLS()
	defer n.server.Close()
	_, err := chromium(t).Render(t.Context(), Request{URL: "https://site.example/", Guard: n.guard()})
	wantIn(t, fmt.Sprint(err), "could not load https://site.example/: net::ERR_CERT_")
}

func TestFilesAndLoopbackWithNoNetwork(t *testing.T) {
	outside, _ := newNetwork(t, nil)
	inside, _ := newNetwork(t, nil)
	files := fstest.MapFS{
		"site/my page.html": {Data: []byte(`<body>é<script type=module src="/app.js"></script><img src="https://site.example/a.png">`)},
		"site/app.js": {Data: []byte(`new WebSocket("ws://localhost:5173/socket").onmessage = (m) => document.body.append(m.data);
			fetch("../gone.json")`)},
	}
	page := render(t, Request{URL: "site/my page.html", Files: files.ReadFile, Guard: outside.guard(), Loopback: inside.dial, Offline: true})
	wantIn(t, page.HTML, "é", "by socket")
	wantIn(t, strings.Join(page.Errors, "\n"), "no network (https://site.example/a.png)", "(gone.json)")
	looked, dialled := outside.seen()
	if len(looked)+len(dialled) > 0 || !slices.Equal(page.Refused, []string{"site.example"}) {
		t.Errorf("resolved %v, dialled %v, refused %v", looked, dialled, page.Refused)
	}
}

func TestAFileWithNetworkCannotReadTheOthers(t *testing.T) {
	n, _ := newNetwork(t, nil)
	files := fstest.MapFS{
		"notes.txt": {Data: []byte("private")},
		"a.html":    {Data: []byte(`<body><iframe src=notes.txt></iframe><script src=a.js></script>`)},
		"a.js": {Data: []byte(`onload = async () => document.body.append(
			"frame: ", frames[0].document.body.innerText, "fetch: ", await (await fetch("notes.txt")).text())`)},
	}
	page := render(t, Request{URL: "a.html", Files: files.ReadFile, Guard: n.guard()})
	wantIn(t, page.HTML, "frame: a page that can reach the network", "fetch: a page that can reach the network")
}

func TestAPageThatNeverSettlesIsReadAsItStands(t *testing.T) {
	n, _ := newNetwork(t, map[string]string{
		"/ticking": `<p>so far<script>setInterval(() => document.body.append("."), 5)</script>`,
		"/looping": `<p>so far<script>onload = () => setTimeout(() => { for (;;); })</script>`,
	})
	for _, path := range []string{"/ticking", "/looping"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			page := render(t, Request{URL: "http://site.example" + path, Guard: n.guard(), Screenshot: true})
			if !strings.Contains(page.HTML, "so far") || !page.Unsettled || len(page.Screenshot) == 0 {
				t.Errorf("unsettled: %v, %d bytes of screenshot: %.100s", page.Unsettled, len(page.Screenshot), page.HTML)
			}
		})
	}
}

func TestBadRequestsStartNoBrowser(t *testing.T) {
	for want, r := range map[string]Request{
		"not an http or https URL": {URL: "ftp://site.example/a"},
		"a width of 20":            {URL: "http://site.example/", Width: 20},
		"does not exist":           {URL: "a.html", Files: fstest.MapFS{}.ReadFile},
	} {
		_, err := Browser{}.Render(t.Context(), r)
		wantIn(t, fmt.Sprint(err), want)
	}
}

func TestFind(t *testing.T) {
	if _, err := Find(Off); !errors.Is(err, ErrNone) {
		t.Errorf("off: %v", err)
	}
	_, err := Find("no-such-browser")
	wantIn(t, fmt.Sprint(err), "the browser setting names no-such-browser")
}
