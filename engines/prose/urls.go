package prose

import (
	"iter"
	"net/url"
	"strings"
)

// maxURL is the length past which a text is not taken for an address.
const maxURL = 2048

// FindURLs yields each http or https URL that is written in a text, with the
// offset of its first byte. The brackets and punctuation around it are left out.
func FindURLs(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; ; {
			skipped := strings.Index(text[start:], "http")
			if skipped < 0 {
				return
			}
			start += skipped
			rest := text[start:]
			if !strings.HasPrefix(rest, "http://") && !strings.HasPrefix(rest, "https://") {
				start += len("http")
				continue
			}
			quoted := start > 0 && text[start-1] == '\''
			length := urlLength(rest, quoted)
			address := strings.TrimRight(rest[:length], ".,;:!?'*")
			if isURL(address) && !yield(start, address) {
				return
			}
			start += length
		}
	}
}

// URLs returns the addresses that FindURLs finds, each once.
func URLs(text string) []string {
	var found []string
	seen := map[string]bool{}
	for _, address := range FindURLs(text) {
		if !seen[address] {
			seen[address] = true
			found = append(found, address)
		}
	}
	return found
}

// urlLength measures the URL at the start of a text. It ends at a space, a
// quotation mark, or a closing bracket that it did not open.
func urlLength(text string, singleQuoted bool) int {
	depth := 0
	for i, c := range text {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 || c <= ' ' || c == '\'' && singleQuoted || strings.ContainsRune("<>\"`\\\u00a0\u3000，。；、）“”", c) {
			return i
		}
	}
	return len(text)
}

func isURL(address string) bool {
	if len(address) > maxURL {
		return false
	}
	u, err := url.Parse(address)
	return err == nil && u.Host != ""
}
