// Package httpx provides the process's HTTP clients: one kind for the APIs that
// the user set up, and a guarded kind for addresses that anybody may have
// written. Connections stay open between jobs. The clients have no overall
// timeout; a request's context sets it.
package httpx

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"time"

	"pillion/engines/secret"
)

// UserAgent is sent unless a request names another.
const UserAgent = "pillion"

// Direct is the proxy setting for no proxy, whatever the environment says.
const Direct = "direct"

const maxRedirects = 5

// ErrRedirect is wrapped by the error of a redirect that was refused.
var ErrRedirect = errors.New("not followed")

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

type proxyFunc = func(*http.Request) (*url.URL, error)

var dialer = net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}

var clients sync.Map // by proxy setting

// Client returns the shared client for API calls through proxy: a URL, Direct,
// or "" to follow HTTPS_PROXY, HTTP_PROXY and NO_PROXY. It follows a redirect
// only within the origin asked, so keys and prompts go nowhere else.
func Client(proxy string) (*http.Client, error) {
	if c, ok := clients.Load(proxy); ok {
		return c.(*http.Client), nil
	}
	choose, err := parseProxy(proxy)
	if err != nil {
		return nil, err
	}
	c, _ := clients.LoadOrStore(proxy, &http.Client{
		Transport:     named{newTransport(choose, dialer.DialContext)},
		CheckRedirect: stayInOrigin,
	})
	return c.(*http.Client), nil
}

func newTransport(proxy proxyFunc, dial DialFunc) *http.Transport {
	return &http.Transport{
		Proxy:               proxy,
		DialContext:         dial,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 15 * time.Second,
		IdleConnTimeout:     5 * time.Minute,
		MaxIdleConns:        64,
		MaxIdleConnsPerHost: 8,
		// Pings find a connection that died while the laptop slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

func parseProxy(setting string) (proxyFunc, error) {
	setting = strings.TrimSpace(setting)
	switch setting {
	case "":
		return http.ProxyFromEnvironment, nil
	case Direct:
		return func(*http.Request) (*url.URL, error) { return nil, nil }, nil
	}
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	if u, err := url.Parse(setting); err == nil && u.Hostname() != "" {
		switch u.Scheme {
		case "http", "https", "socks5", "socks5h":
			return http.ProxyURL(u), nil
		}
	}
	return nil, fmt.Errorf("the proxy %q is not an http, https or socks5 URL", secret.Scrub(setting))
}

func stayInOrigin(req *http.Request, via []*http.Request) error {
	if !SameOrigin(via[0].URL.String(), req.URL.String()) {
		return fmt.Errorf("%w: %s redirects to %s://%s, which is not the endpoint that was set up; if you trust it, make it the base URL",
			ErrRedirect, via[0].URL.Host, req.URL.Scheme, req.URL.Host)
	}
	return limitRedirects(req, via)
}

func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("%w: more than %d redirects", ErrRedirect, maxRedirects)
	}
	return nil
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b string) bool {
	first := origin(a)
	return first != "" && first == origin(b)
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	port := u.Port()
	if u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
		port = ""
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// named gives requests the User-Agent, and says what to do about a certificate that is not trusted.
type named struct{ next http.RoundTripper }

func (n named) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("User-Agent") == "" {
		req = req.Clone(req.Context())
		req.Header.Set("User-Agent", UserAgent)
	}
	resp, err := n.next.RoundTrip(req)
	if isUntrusted(err) {
		return nil, fmt.Errorf("%w; if it is your company's, %s (%w)", ErrUntrusted, howToTrust(), err)
	}
	return resp, err
}

// ErrUntrusted is wrapped by the error of a server whose certificate no trusted authority has signed.
var ErrUntrusted = errors.New("the certificate is not trusted")

func isUntrusted(err error) bool {
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	failure, failed := errors.AsType[*tls.CertificateVerificationError](err)
	return unknownAuthority || failed && strings.Contains(failure.Error(), "not trusted") // as macOS says it
}

func howToTrust() string {
	switch runtime.GOOS {
	case "darwin":
		return "trust its CA certificate in Keychain Access"
	case "windows":
		return "add its CA certificate to the Trusted Root Certification Authorities"
	}
	return "set SSL_CERT_FILE to the PEM file of its CA, or add that to the system's certificates"
}

// ErrTooLarge is wrapped by the error of a body that is over its limit.
var ErrTooLarge = errors.New("the response is too large")

// ReadBody reads a response of at most limit bytes, and leaves closing it to
// the caller. One that declares a larger size is refused unread.
func ReadBody(resp *http.Response, limit int64) ([]byte, error) {
	if resp.ContentLength <= limit {
		body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
		if err != nil || int64(len(body)) <= limit {
			return body, err
		}
	}
	return nil, fmt.Errorf("%w: the limit is %.3g MiB", ErrTooLarge, float64(limit)/(1<<20))
}
