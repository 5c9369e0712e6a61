package httpx

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestTunnelGoesThroughTheProxyAndTheGuard(t *testing.T) {
	asked := make(chan string, 2)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host + " " + r.Header.Get("Proxy-Authorization")
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		_, _ = io.CopyN(conn, buffered, 4)
	}))
	defer proxy.Close()
	addresses := map[string]string{"site.example": "93.184.216.34", "intranet.example": "10.0.0.7"}
	guard := Guard{
		Proxy: strings.Replace(proxy.URL, "//", "//u:p@", 1),
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(addresses[host])}, nil
		},
		Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", proxy.Listener.Addr().String())
		},
	}

	conn, err := guard.Tunnel(t.Context(), "site.example:443")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "ping")
	echo, _ := io.ReadAll(conn)
	if request := <-asked; request != "CONNECT site.example:443 Basic dTpw" || string(echo) != "ping" {
		t.Errorf("the proxy got %q, and gave %q", request, echo)
	}

	_, err = guard.Tunnel(t.Context(), "intranet.example:443")
	if _, blocked := errors.AsType[*BlockedError](err); !blocked || len(asked) > 0 {
		t.Errorf("a private host: %v", err)
	}
}
