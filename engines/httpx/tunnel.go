package httpx

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// Tunnel opens a TCP connection to host:port under the same rules, and through
// the same proxy, as a request of Client.
func (g Guard) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	choose, err := parseProxy(g.Proxy)
	if err != nil {
		return nil, err
	}
	target := &url.URL{Scheme: "https", Host: address}
	via, err := choose(&http.Request{URL: target})
	if err != nil {
		return nil, err
	}
	if g.Dial == nil {
		g.Dial = dialer.DialContext
	}
	if via == nil {
		return g.dialChecked(ctx, "tcp", address)
	}
	if err := g.checkForProxy(ctx, target.Hostname()); err != nil {
		return nil, err
	}
	if via.Scheme == "http" || via.Scheme == "https" {
		return connect(ctx, g.Dial, via, address)
	}
	socks, err := proxy.FromURL(via, boundDialer{ctx, g.Dial})
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}

// boundDialer gives a DialFunc the form that package proxy takes.
type boundDialer struct {
	ctx  context.Context
	dial DialFunc
}

func (d boundDialer) Dial(network, address string) (net.Conn, error) {
	return d.dial(d.ctx, network, address)
}

// connect asks an HTTP proxy for a tunnel. The far end must not speak first.
func connect(ctx context.Context, dial DialFunc, via *url.URL, address string) (net.Conn, error) {
	port := cmp.Or(via.Port(), map[string]string{"http": "80", "https": "443"}[via.Scheme])
	conn, err := dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), port))
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	if err := requestTunnel(conn, via.User, address); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the proxy %s gave no tunnel to %s: %w", via.Host, address, err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", resp.Status)
	}
	return nil
}
