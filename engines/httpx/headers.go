package httpx

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"pillion/engines/secret"
)

// Expand replaces each ${NAME} in a setting by that variable. Any other $ stays, since it may be part of a token.
// The error names a variable that is not set; the text is whole in any case.
func Expand(value string) (string, error) {
	before, rest, _ := strings.Cut(value, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !closed {
		return value, nil
	}
	tail, err := Expand(after)
	content, set := os.LookupEnv(name)
	if !set {
		err = fmt.Errorf("it needs the variable %s, which is not set", name)
	}
	return before + content + tail, err
}

// Headers expands the headers of a setting and checks that they can be sent.
func Headers(setting map[string]string) (http.Header, error) {
	header := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(setting)) {
		value, err := Expand(setting[name])
		value = strings.TrimSpace(value)
		switch {
		case err != nil:
			return nil, err
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("%q is not a valid name for a header", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("the header %s has a line break or control character in it", name)
		}
		header.Set(name, value)
	}
	return header, nil
}

// Credentials returns the secrets among the headers of a setting, without a scheme such as Bearer.
func Credentials(setting map[string]string) []string {
	var found []string
	for name, value := range setting {
		value, _ = Expand(value) // an unset variable holds no secret
		words := strings.Fields(value)
		if len(words) > 0 && secret.IsKeyName(name) {
			found = append(found, words[len(words)-1])
		}
	}
	return found
}
