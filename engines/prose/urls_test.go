package prose

import (
	"strings"
	"testing"
)

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"See https://a.example/x.":                            "https://a.example/x",
		"(https://a.example/Go_(language)), http://b.test!":   "https://a.example/Go_(language) http://b.test",
		"[a](https://a.example/) [b](https://a.example/)":     "https://a.example/",
		"get('https://a.example/x',1)":                        "https://a.example/x",
		"https://a.example/it's":                              "https://a.example/it's",
		"{url: http://[::1]:80/a}":                            "http://[::1]:80/a",
		"见https://a.example/猫。好":                              "https://a.example/猫",
		"<http://c.example/?a=1&b[]=2> `https://a.example/x`": "http://c.example/?a=1&b[]=2 https://a.example/x",
		"httpd, http:// and https:/a":                         "",
	} {
		if got := strings.Join(URLs(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzFindURLs(f *testing.F) {
	f.Add("a 'http://a.example/(b)' https://[::1]/.")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for start, address := range FindURLs(text) {
			if start < end || !strings.HasPrefix(text[start:], address) || strings.ContainsAny(address, " \n\"<") {
				t.Fatalf("%q at %d", address, start)
			}
			end = start + len(address)
		}
	})
}
