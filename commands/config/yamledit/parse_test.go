package yamledit

import (
	"encoding/json"
	"testing"
)

func TestYAML12AndJSONAreRead(t *testing.T) {
	for source, want := range map[string]string{
		`{u: http://h:1/?a, l: [?b, c ? d]}`:  `{"l":["?b","c ? d"],"u":"http://h:1/?a"}`,
		`["a\/b", "\ud83d\ude00", "\\/", \/]`: `["a/b","😀","\\/","\\/"]`,
		"a: b\u2028c # d\u0085e":              `{"a":"b\u2028c"}`,
		"a: \U00100000?":                      "{\"a\":\"\U00100000?\"}",
		"? a\n: b":                            `{"a":"b"}`,
		`[--listen, :80, ", :81"]`:            `["--listen",":80",", :81"]`,
		`{a:{b:[c]}, d:, e: "f:[g]"}`:         `{"a":{"b":["c"]},"d":null,"e":"f:[g]"}`,
		"a: &gpt-5.4 b\nc: *gpt-5.4":          `{"a":"b","c":"b"}`,
		"\t\na:\n-\tb":                        `{"a":["b"]}`,
		"# a\n%YAML 1.2\n---\nb: c":           `{"b":"c"}`,
		"[089, 1e-3, 0x1F, 2024-10-21, yes]":  `["089",0.001,31,"2024-10-21","yes"]`,
	} {
		root, err := Parse("f", source)
		if err != nil {
			t.Errorf("%q: %v", source, err)
			continue
		}
		if got, _ := json.Marshal(root.Plain()); string(got) != want {
			t.Errorf("%q reads as %s, want %s", source, got, want)
		}
	}
}

func TestAHashInAValueIsNoComment(t *testing.T) {
	doc, err := Open("f", "a: 'x # y' # kept\nb: |\n  # text\n# kept too\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"a", "b"} {
		if err := doc.Set([]string{key}, ScalarOf(1)); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := doc.String(), "a: 1 # kept\nb: 1\n# kept too\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
