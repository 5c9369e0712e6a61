package browser

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/httpx"
)

const proxyHost = "127.0.0.1"

// ErrOffline is wrapped by the error of a request that Request.Offline refused.
var ErrOffline = errors.New("this page has no network")

// proxy is the HTTP proxy through which all of one page's requests go.
type proxy struct {
	request Request
	address string
	// filesHost is the name under which Request.Files are served. Any program on
	// this machine can connect to the proxy, so the name cannot be guessed.
	filesHost string
	guarded   http.RoundTripper
	loopback  *http.Transport
	close     func()

	mu       sync.Mutex
	failures map[string]error // the latest for each host
}

func startProxy(ctx context.Context, r Request) (*proxy, error) {
	client, err := r.Guard.Client()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(proxyHost, "0"))
	if err != nil {
		return nil, fmt.Errorf("starting the browser's proxy: %w", err)
	}
	p := &proxy{
		request:   r,
		address:   listener.Addr().String(),
		filesHost: strings.ToLower(rand.Text()) + ".localhost",
		guarded:   client.Transport,
		loopback:  &http.Transport{DialContext: r.Loopback, MaxIdleConnsPerHost: 8},
		failures:  map[string]error{},
	}
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{
		Handler:           p,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: DefaultTimeout,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = server.Serve(listener) }() // it ends with close
	p.close = func() {
		cancel()
		server.Close()
		p.loopback.CloseIdleConnections()
	}
	return p, nil
}

// start returns the address to navigate to.
func (p *proxy) start() string {
	if p.request.Files == nil {
		return strings.TrimSpace(p.request.URL)
	}
	return (&url.URL{Scheme: "http", Host: p.filesHost, Path: "/" + p.request.URL}).String() + p.request.Route
}

// shorten turns the addresses of files in a text back into paths.
func (p *proxy) shorten(text string) string {
	return strings.ReplaceAll(text, "http://"+p.filesHost+"/", "")
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	switch {
	case req.Method == http.MethodConnect:
		p.tunnel(w, req)
	case p.request.Files != nil && req.URL.Host == p.filesHost:
		p.serveFile(w, req)
	default:
		p.forward(w, req)
	}
}

// usesLoopback reports whether Request.Loopback serves a host and port.
func (p *proxy) usesLoopback(address string) bool {
	return p.request.Loopback != nil && httpx.Loopback("//"+address)
}

// forward passes on a plain HTTP request.
func (p *proxy) forward(w http.ResponseWriter, req *http.Request) {
	fail := func(_ http.ResponseWriter, _ *http.Request, err error) {
		p.record(req.URL.Hostname(), err)
		panic(http.ErrAbortHandler) // drops the connection: an error page would pass for the site's own
	}
	transport := p.guarded
	if p.usesLoopback(req.URL.Host) {
		transport = p.loopback
	} else if p.request.Offline {
		fail(w, req, ErrOffline)
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: 10 * time.Millisecond,
		ErrorHandler:  fail,
	}
	forwarder.ServeHTTP(w, req)
}

// tunnel carries HTTPS, WebSockets and WebRTC's TCP.
func (p *proxy) tunnel(w http.ResponseWriter, req *http.Request) {
	server, err := p.dial(req.Context(), req.URL.Host)
	if err != nil {
		p.record(req.URL.Hostname(), err)
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	stop := context.AfterFunc(req.Context(), func() { server.Close() })
	defer stop()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	// When either side ends or fails, both are closed, and the page sees that.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, buffered)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func (p *proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	if p.usesLoopback(address) {
		return p.request.Loopback(ctx, "tcp", address)
	}
	if p.request.Offline {
		return nil, ErrOffline
	}
	return p.request.Guard.Tunnel(ctx, address)
}

func (p *proxy) record(host string, err error) {
	if errors.Is(err, context.Canceled) {
		return // the browser lost interest
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures[host] = err
}

// failure returns why the host of a URL could not be reached, or nil.
func (p *proxy) failure(address string) error {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[u.Hostname()]
}

// refused lists the hosts that the guard or Request.Offline kept the page from.
func (p *proxy) refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.failures)), func(host string) bool {
		_, blocked := errors.AsType[*httpx.BlockedError](p.failures[host])
		return !blocked && !errors.Is(p.failures[host], ErrOffline)
	})
}
