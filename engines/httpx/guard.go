package httpx

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"code.dny.dev/ssrf"
)

// Guard keeps requests for untrusted URLs off the private network. The zero
// value allows public addresses only, and follows the environment's proxy.
type Guard struct {
	// AllowPrivate admits loopback and private addresses. Cloud metadata
	// services and other link-local addresses stay refused.
	AllowPrivate bool
	Proxy        string // as for Client
	// Lookup and Dial replace the system's resolver and dialer.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   DialFunc
}

// BlockedError reports a host that the guard refused. No connection was made.
type BlockedError struct {
	Host string
	Addr netip.Addr // invalid when the name alone was refused
	// Always reports that AllowPrivate would not help.
	Always bool
}

func (e *BlockedError) Error() string {
	_, notLiteral := netip.ParseAddr(e.Host)
	switch {
	case e.Always:
		return e.Host + " is a link-local or cloud metadata address, which is never fetched"
	case e.Addr.IsValid() && notLiteral != nil:
		return fmt.Sprintf("%s resolves to %s, a private address; "+
			"if the site is public, a hosts-file entry, VPN or proxy is redirecting its name", e.Host, e.Addr)
	}
	return e.Host + " is a private address"
}

var guarded sync.Map // clients on the system's resolver and dialer

// Client returns a client that checks every hop, and connects only to the
// addresses that it checked. It keeps no cookies and follows five redirects.
func (g Guard) Client() (*http.Client, error) {
	key, shared := fmt.Sprint(g.AllowPrivate, g.Proxy), g.Lookup == nil && g.Dial == nil
	if c, ok := guarded.Load(key); ok && shared {
		return c.(*http.Client), nil
	}
	proxy, err := parseProxy(g.Proxy)
	if err != nil {
		return nil, err
	}
	if g.Dial == nil {
		g.Dial = dialer.DialContext
	}
	c := &http.Client{
		Transport:     named{guardedTransport{g, newTransport(nil, g.dialChecked), newTransport(proxy, g.Dial)}},
		CheckRedirect: limitRedirects,
	}
	if shared {
		guarded.Store(key, c)
	}
	return c, nil
}

type guardedTransport struct {
	guard           Guard
	direct, proxied *http.Transport
}

func (t guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if _, err := ParseURL(req.URL.String()); err != nil {
		return nil, err
	}
	proxy, err := t.proxied.Proxy(req)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return t.direct.RoundTrip(req)
	}
	if err := t.guard.checkForProxy(req.Context(), req.URL.Hostname()); err != nil {
		return nil, err
	}
	return t.proxied.RoundTrip(req)
}

// checkForProxy refuses a host that a proxy must not be asked for. The proxy
// resolves the name again, and may know names that we do not.
func (g Guard) checkForProxy(ctx context.Context, host string) error {
	_, err := g.resolve(ctx, host)
	if _, blocked := errors.AsType[*BlockedError](err); blocked {
		return err
	}
	if err != nil && internalName(host) && !g.AllowPrivate {
		return &BlockedError{Host: host}
	}
	return nil
}

// ParseURL accepts an http or https URL that has a host and no user name.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a valid URL: %w", errors.Unwrap(err))
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, fmt.Errorf("%q is not an http or https URL", u.Redacted())
	case u.User != nil:
		return nil, errors.New("a URL with a user name or password is not fetched")
	}
	return u, nil
}

// dialChecked tries the host's addresses, giving each a head start on the next,
// so that a network with broken IPv6 costs no timeout.
func (g Guard) dialChecked(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, lost := make(chan net.Conn), make(chan error, len(addrs))
	for next, failed := 0, 0; failed < len(addrs); {
		var headStart <-chan time.Time
		if next < len(addrs) {
			target := net.JoinHostPort(addrs[next].String(), port)
			next, headStart = next+1, time.After(250*time.Millisecond)
			go func() {
				conn, err := g.Dial(ctx, network, target)
				if err != nil {
					lost <- err
					return
				}
				select {
				case won <- conn:
				case <-ctx.Done():
					conn.Close()
					lost <- ctx.Err()
				}
			}()
		}
		select {
		case conn := <-won:
			return conn, nil
		case err = <-lost:
			failed++
		case <-headStart:
		}
	}
	return nil, err
}

// resolve returns the addresses of host. One refused address refuses the host.
func (g Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	switch name := canonical(host); {
	case slices.Contains([]string{"metadata.google.internal", "metadata.amazonaws.com", "metadata.azure.internal"}, name):
		return nil, &BlockedError{Host: host, Always: true}
	case localName(name) && !g.AllowPrivate:
		return nil, &BlockedError{Host: host}
	}
	addrs, err := g.lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	for _, addr := range addrs {
		if always := metadata(addr); always || !g.AllowPrivate && !public(addr) {
			return nil, &BlockedError{Host: host, Addr: addr, Always: always}
		}
	}
	return addrs, nil
}

func (g Guard) lookup(ctx context.Context, host string) (addrs []netip.Addr, err error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}, nil
	}
	if g.Lookup != nil {
		addrs, err = g.Lookup(ctx, host)
	} else {
		addrs, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	unmapped := make([]netip.Addr, len(addrs))
	for i, addr := range addrs {
		unmapped[i] = addr.Unmap()
	}
	return unmapped, err
}

// Private reports whether a URL names something that only this machine or its
// network can see, so that it must not be handed to a cloud service.
// AllowPrivate has no bearing on it. A public-looking name that does not
// resolve here is not private.
func (g Guard) Private(ctx context.Context, address string) bool {
	u, err := ParseURL(address)
	if err != nil {
		return true
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return !public(addr.Unmap())
	}
	if internalName(u.Hostname()) {
		return true
	}
	addrs, _ := g.lookup(ctx, u.Hostname())
	fakeIP := netip.MustParsePrefix("198.18.0.0/15") // proxies answer every name from this range
	return slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !public(a) && !fakeIP.Contains(a) })
}

// Loopback reports whether a URL names this machine, without asking DNS.
func Loopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	addr, err := netip.ParseAddr(u.Hostname())
	return err == nil && (addr.IsLoopback() || addr.IsUnspecified()) || localName(canonical(u.Hostname()))
}

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func localName(name string) bool {
	return name == "localhost" || name == "localhost.localdomain" || strings.HasSuffix(name, ".localhost")
}

// internalName reports whether a name cannot be on the public internet. That
// covers the odd spellings of an IPv4 address, such as 0x7f.1.
func internalName(host string) bool {
	name := canonical(host)
	dot := strings.LastIndexByte(name, '.')
	last := name[dot+1:]
	return dot < 0 || last == "" || last[0] >= '0' && last[0] <= '9' || name == "metadata.amazonaws.com" ||
		slices.Contains([]string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "intranet", "arpa"}, last)
}

var guardian = sync.OnceValue(func() *ssrf.Guardian { return ssrf.New(ssrf.WithAnyPort(), ssrf.WithAnyNetwork()) })

func public(addr netip.Addr) bool {
	return guardian().Safe("tcp", netip.AddrPortFrom(unwrapNAT64(addr), 443).String(), nil) == nil
}

func metadata(addr netip.Addr) bool {
	addr = unwrapNAT64(addr)
	// AWS over IPv6 and Alibaba Cloud serve theirs outside the link-local range.
	return addr.IsLinkLocalUnicast() || addr.String() == "fd00:ec2::254" || addr.String() == "100.100.100.200"
}

// unwrapNAT64 returns the IPv4 address that an IPv6-only network reaches through addr.
func unwrapNAT64(addr netip.Addr) netip.Addr {
	if ssrf.IPv6NAT64Prefix.Contains(addr) {
		b := addr.As16()
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return addr
}
