package httpx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

// stubbed returns a guard with a made-up DNS, whose every connection ends at
// one test server, and the addresses that it asked to be connected to.
func stubbed(t *testing.T) (Guard, chan string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
	}))
	t.Cleanup(server.Close)
	dialled := make(chan string, 100)
	return Guard{
		Proxy: Direct,
		Lookup: func(_ context.Context, host string) (addrs []netip.Addr, _ error) {
			for text := range strings.FieldsSeq(map[string]string{
				"public.example": "93.184.216.34", "docs.example": "127.0.0.1", "mixed.example": "93.184.216.34 10.0.0.1",
				"localhost": "127.0.0.1", "fake-ip.example": "198.18.0.7", "dual.example": "2606:2800::1 93.184.216.34",
			}[host]) {
				addrs = append(addrs, netip.MustParseAddr(text))
			}
			return addrs, nil
		},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			dialled <- address
			if strings.HasPrefix(address, "[2606:") { // a network that swallows IPv6
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return dialer.DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	}, dialled
}

func get(client *http.Client, err error) func(string) error {
	return func(address string) error {
		if err != nil {
			return err
		}
		resp, err := client.Get(address)
		if err == nil {
			resp.Body.Close()
		}
		return err
	}
}

func TestGuard(t *testing.T) {
	const public, private, never = 0, 1, 2
	for host, class := range map[string]int{
		"public.example": public, "93.184.216.34:8080": public, "[64:ff9b::5db8:d822]": public, "dual.example": public,
		"localhost": private, "127.0.0.1": private, "[::1]": private, "10.1.2.3": private, "100.64.0.1": private, "0.0.0.0": private,
		"[::ffff:192.168.0.1]": private, "[64:ff9b::a00:1]": private, "[2002:a00:1::]": private, "[fd00::1]": private,
		"docs.example": private, "mixed.example": private,
		"169.254.169.254": never, "[fe80::1%25eth0]": never, "[fd00:ec2::254]": never, "Metadata.Google.Internal.": never,
	} {
		for _, allow := range []bool{false, true} {
			guard, dialled := stubbed(t)
			guard.AllowPrivate = allow
			err := get(guard.Client())("http://" + host)
			_, blocked := errors.AsType[*BlockedError](err)
			if want := class == never || class == private && !allow; blocked != want || blocked != (len(dialled) == 0) || !blocked && err != nil {
				t.Errorf("%s, allow %v: %d connections, %v", host, allow, len(dialled), err)
			}
			if got := guard.Private(t.Context(), "http://"+host); got != (class != public) {
				t.Errorf("%s, allow %v: Private is %v", host, allow, got)
			}
		}
	}
}

func TestGuardChecksEveryHopAndPinsTheAddress(t *testing.T) {
	guard, dialled := stubbed(t)
	fetch := get(guard.Client())
	err := fetch("http://public.example/?to=http://docs.example/")
	if text := fmt.Sprint(err); !strings.Contains(text, "docs.example resolves to 127.0.0.1") || !strings.Contains(text, "hosts-file") {
		t.Errorf("got %v", err)
	}
	if first := <-dialled; first != "93.184.216.34:80" || len(dialled) != 0 {
		t.Errorf("dialled %s and %d more", first, len(dialled))
	}
	for _, to := range []string{"file:///x", "http://me:pw@public.example/"} {
		if fetch("http://public.example/?to="+to) == nil {
			t.Errorf("followed a redirect to %s", to)
		}
	}
}

func TestGuardBehindAProxy(t *testing.T) {
	guard, dialled := stubbed(t)
	guard.Proxy = "proxy.example:3128"
	for host, allowed := range map[string]bool{"public.example": true, "only-the-proxy-knows.example": true, "docs.example": false,
		"wiki": false, "0x7f.1": false} {
		if err := get(guard.Client())("http://" + host); (err == nil) != allowed {
			t.Errorf("%s: %v", host, err)
		}
	}
	if to := <-dialled; to != guard.Proxy {
		t.Errorf("dialled %s", to)
	}
}

func TestPrivateByName(t *testing.T) {
	guard, _ := stubbed(t)
	for host, want := range map[string]bool{
		"wiki": true, "nas.local": true, "db.corp.internal": true, "2130706433": true, "0x7f.1": true, "me@public.example": true,
		"fake-ip.example": false, "unknown.example": false,
	} {
		if got := guard.Private(t.Context(), "https://"+host+"/"); got != want {
			t.Errorf("%s: got %v", host, got)
		}
	}
}

func TestAPIClientStaysInItsOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/moved": "/here", "/away": other.URL, "/loop": "/loop"}[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	for path, want := range map[string]error{"/moved": nil, "/away": ErrRedirect, "/loop": ErrRedirect} {
		if err := get(Client(Direct))(server.URL + path); !errors.Is(err, want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, err := Client("ftp://me:password@proxy"); err == nil || strings.Contains(err.Error(), "password") {
		t.Errorf("a bad proxy gave %v", err)
	}
}

func TestReadBody(t *testing.T) {
	for _, c := range []struct {
		body     string
		declared int64
		want     error
	}{{"1234", -1, nil}, {"12345", -1, ErrTooLarge}, {"", 5, ErrTooLarge}} {
		if _, err := ReadBody(&http.Response{ContentLength: c.declared, Body: io.NopCloser(strings.NewReader(c.body))}, 4); !errors.Is(err,
			c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
