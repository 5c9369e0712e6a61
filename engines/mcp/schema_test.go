package mcp

import (
	"encoding/json"
	"testing"
)

func parsed(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSchemasAreMadePortable(t *testing.T) {
	property := func(schema string) string { return `{"type":"object","properties":{"p":` + schema + `}}` }
	for name, c := range map[string]struct{ schema, want string }{
		"none": {`null`, `{"type":"object","properties":{}}`},
		"alternatives at the top": {
			`{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`,
			`{"type":"object","properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["k"],
			"description":"Give one of these sets of arguments: (k, a) or (k)."}`,
		},
		"parts and references at the top": {
			`{"allOf":[{"$ref":"#/$defs/x"},{"required":["b"]}],"$defs":{"x":{"properties":{"a":{}},"required":["a"]}}}`,
			`{"type":"object","properties":{"a":{}},"required":["a","b"],"$defs":{"x":{"properties":{"a":{}},"required":["a"]}}}`,
		},
		"a loop": {
			`{"$ref":"#/$defs/x","$defs":{"x":{"$ref":"#/$defs/x"}}}`,
			`{"type":"object","properties":{},"$defs":{"x":{"$ref":"#/$defs/x"}}}`,
		},
		"a reference into an alternative": {
			`{"anyOf":[{"properties":{"a":{"type":"string"},"b":{"$ref":"#/anyOf/0/properties/a"}}}]}`,
			`{"type":"object","properties":{"a":{"type":"string"},"b":{"$ref":"#/$defs/anyOf0/properties/a"}},
			"$defs":{"anyOf0":{"properties":{"a":{"type":"string"},"b":{"$ref":"#/$defs/anyOf0/properties/a"}}}}}`,
		},
		"a list or null":    {property(`{"type":["array","null"]}`), property(`{"type":["array","null"],"items":{}}`)},
		"a tuple":           {property(`{"type":"array","items":[{}]}`), property(`{"type":"array","prefixItems":[{}],"items":{}}`)},
		"type beside anyOf": {property(`{"type":"string","anyOf":[{"const":"a"}]}`), property(`{"anyOf":[{"type":"string","const":"a"}]}`)},
		"an old draft":      {property(`{"required":true,"minimum":1,"exclusiveMinimum":true}`), property(`{"exclusiveMinimum":1}`)},
		"names and values that look like keywords": {
			property(`{"properties":{"required":{},"items":{}},"default":{"items":[1],"required":true}}`),
			property(`{"properties":{"required":{},"items":{}},"default":{"items":[1],"required":true}}`),
		},
	} {
		got := portableSchema(parsed(t, c.schema))
		if !sameJSON(parsed(t, string(got)), parsed(t, c.want)) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestStructuredContentIsNotSentTwice(t *testing.T) {
	for _, c := range []struct {
		texts      []string
		structured string
		want       bool
	}{
		{[]string{"{\n \"b\": 2, \"a\": 1\n}"}, `{"a":1,"b":2}`, true},
		{[]string{"the file's text"}, `{"content":"the file's text"}`, true},
		{[]string{"a", `{"n": 1}`}, `{"result":["a",{"n":1}]}`, true},
		{[]string{"a"}, `{"result":["a","b"]}`, false},
		{[]string{"2 items found."}, `{"items":[1,2]}`, false},
		{nil, `{"result":[]}`, false},
	} {
		if got := repeats(c.texts, parsed(t, c.structured)); got != c.want {
			t.Errorf("%q repeats %s: got %t", c.texts, c.structured, got)
		}
	}
}

func TestStructuredContentHasNoWrongDigits(t *testing.T) {
	got := structuredText(parsed(t, `{"a":"<b>","ids":[9007199254740991,9007199254740993]}`))
	const marked = `{"a":"<b>","ids":[9007199254740991,"about 9.0072e+15; its exact digits were lost"]}`
	if got != marked {
		t.Error(got)
	}
}
