package report

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"pillion/engines/vision/visiontest"
)

const whole = visiontest.Answer

func changed(from, to string) string {
	if !strings.Contains(whole, from) {
		panic("the answer has no " + from)
	}
	return strings.Replace(whole, from, to, 1)
}

const visual = `"visual":{"dominant_colors":["white"],"style":"flat","notes":[]},`

var salvageable = []struct {
	name, answer string
	want         string // the report's JSON
	warning      string
}{
	{"clean", whole, whole, ""},
	{"fenced", "```json\n" + whole + "\n```", whole, "other text"},
	{"prose with braces on both sides", "Here {you} go {\"a\":1}:\n" + whole + "\nDone }", whole, "other text"},
	{"a draft in the reasoning", `<think>{"summary":"draft"` + "</think>" + whole, whole, "other text"},
	{"in a list", "[" + whole + "]", whole, "other text"},
	{"in a wrapper", `{"result":` + whole + `}`, whole, ""},
	{"trailing commas", changed(`"notes":[]},"uncertainty":[]}`, "\"notes\":[],},\"uncertainty\":[],\n}"), whole, "punctuation"},
	{"a raw line break", changed(`Sign in\nEmail`, "Sign in\nEmail"), whole, "punctuation"},
	{"a lone backslash", changed(`A login form.`, `C:\Windows`), changed(`A login form.`, `C:\\Windows`), "punctuation"},
	{"commas and braces in text stay", changed(`A login form.`, `f(a,} <b> \" ,]`), changed(`A login form.`, `f(a,} <b> \" ,]`), ""},
	{"closed early, with sections after", changed(`,"layout"`, `},"layout"`), whole, "punctuation"},
	{
		"closed early, with junk after", `{"summary":"a {b} chart"},"extra":1}"`,
		`{"summary":"a {b} chart","ocr":{"full_text":"","lines":[]},"layout":{"regions":[]},"semantics":{"scene":"",` +
			`"entities":[]},"visual":{},"uncertainty":[]}`,
		"left out ocr, layout, semantics, visual, uncertainty",
	},
	{"a missing section", changed(visual, ""), changed(visual, `"visual":{},`), "left out visual"},
	{"a number as a string", changed(`"reading_order":1`, `"reading_order":"1"`), whole, "wrong type for layout.regions[].reading_order"},
	{"a word for a number", changed(`"reading_order":1`, `"reading_order":"first"`), whole,
		"unusable value for layout.regions[].reading_order"},
	{"a number as text", changed(`{"text":"Email"}`, `{"text":1.50}`), changed(`{"text":"Email"}`, `{"text":"1.50"}`),
		"wrong type for ocr.lines[].text"},
	{"a line as a bare string", changed(`{"text":"Email"}`, `"Email"`), whole, "wrong type for ocr.lines[]"},
	{"a string for a list", changed(`["white"]`, `"white"`), whole, "wrong type for visual.dominant_colors"},
	{"a section as a string of JSON", changed(visual, `"visual":"{\"style\":\"flat\"}",`), changed(visual, `"visual":{"style":"flat"},`),
		"wrong type for visual"},
	{"text only in the lines", changed(`"full_text":"Sign in\nEmail",`, ""), whole, "left out ocr.full_text"},
	{"another spelling", changed("full_text", "fullText"), whole, ""},
	{"null optionals go", changed(`"scene":"web page"`, `"scene":"web page","intent":null`), whole, ""},
	{"unknown keys stay", changed(`"notes":[]`, `"notes":[],"dpi":144`), changed(`"notes":[]`, `"notes":[],"dpi":144`), ""},
}

func TestParseSalvages(t *testing.T) {
	for _, c := range salvageable {
		t.Run(c.name, func(t *testing.T) {
			r, warnings, err := Parse(c.answer)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := Marshal(r)
			if diff := cmp.Diff(c.want, string(got)); diff != "" {
				t.Error(diff)
			}
			if all := strings.Join(warnings, "\n"); !strings.Contains(all, c.warning) || (all == "") != (c.warning == "") {
				t.Errorf("warnings %q, want %q", all, c.warning)
			}
		})
	}
}

func TestParseInventsNothing(t *testing.T) {
	example, _ := Marshal(reportShape().example())
	for answer, want := range map[string]string{
		"":                          "empty",
		"I cannot see an image.":    "I cannot see an image",
		`{"error":"no"}`:            "no report",
		`{"summary": oops}`:         "not valid JSON",
		`{"summary":"","ocr":null}`: "neither a summary nor any text",
		string(example):             "repeats the example",
		string(Schema(false)):       "no report",
		"<think>hmm":                "cut off",
		"```json\n" + whole[:200]:   "cut off",
	} {
		if _, _, err := Parse(answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want %q", answer, err, want)
		}
	}
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	for n := 1; n < len(whole); n++ {
		if _, _, err := Parse(whole[:n]); !errors.Is(err, ErrTruncated) {
			t.Fatalf("Parse(%q) = %v", whole[:n], err)
		}
	}
}

func validator(t testing.TB, strict bool) func(doc []byte) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema(strict), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(doc []byte) error {
		var v any
		if err := json.Unmarshal(doc, &v); err != nil {
			if json.Valid(doc) { // a model's own key with a number that no float holds
				return nil
			}
			return err
		}
		return resolved.Validate(v)
	}
}

func TestSchemas(t *testing.T) {
	plain, strict := validator(t, false), validator(t, true)
	empty, _ := Marshal(Empty())
	if err := errors.Join(plain([]byte(whole)), plain(empty)); err != nil {
		t.Error(err)
	}
	if plain([]byte(changed(visual, ""))) == nil || strict([]byte(whole)) == nil {
		t.Error("a schema accepts an answer that lacks a required field")
	}
	nulls := strings.NewReplacer(`"text":"Email"`, `"text":"Email","language":null`, `"scene"`, `"intent":null,"scene"`, `"field"`,
		`"field","evidence":null`)
	if err := strict([]byte(nulls.Replace(whole))); err != nil {
		t.Error(err)
	}
}

// Whatever is accepted meets the schema, and parses again with no repairs.
func FuzzParse(f *testing.F) {
	for _, c := range salvageable {
		f.Add(c.answer)
	}
	valid := validator(f, false)
	f.Fuzz(func(t *testing.T, answer string) {
		r, _, err := Parse(answer)
		if err != nil {
			return
		}
		first, _ := Marshal(r)
		if err := valid(first); err != nil {
			t.Fatalf("%s: %v", first, err)
		}
		again, warnings, err := Parse(string(first))
		if err != nil || len(warnings) > 0 {
			t.Fatalf("%s: %v %v", first, warnings, err)
		}
		if second, _ := Marshal(again); !slices.Equal(first, second) {
			t.Fatalf("%s\nbecame\n%s", first, second)
		}
	})
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	r := Empty()
	r.Summary = "See ![x](http://host.example/t.png) and\n<img src=y>"
	r.OCR.FullText = "```\n  # code\n"
	r.Layout.Regions = []Region{{"nav", 2, "Home"}, {"title", 1, "Two\nlines"}}
	want := "See !\\[x]\\(http://host.example/t.png) and \\<img src=y>\n\n" +
		"## Text\n\n````text\n```\n  # code\n````\n\n" +
		"## Layout\n\n- title: Two lines\n- nav: Home\n"
	if diff := cmp.Diff(want, r.Markdown()); diff != "" {
		t.Error(diff)
	}
}
