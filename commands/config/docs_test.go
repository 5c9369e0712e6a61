package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"pillion/commands/config/yamledit"
	"pillion/editors/testenv"
)

var updateDocs = flag.Bool("update", false, "rewrite what docs/ holds of the settings")

func keepCurrent(t *testing.T, name string, want func(old string) string) {
	path := filepath.Join(testenv.Root(), "docs", name)
	switch old := toText([]byte(read(t, path))); {
	case *updateDocs:
		write(t, path, want(old))
	case old != want(old):
		t.Errorf("docs/%s is out of date; run: go test ./commands/config -update", name)
	}
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	keepCurrent(t, "config.schema.json", func(string) string { return string(Schema()) })
}

func TestManualListsEveryKey(t *testing.T) {
	notes := map[string][2]string{} // default and variable, by key
	for _, v := range Default().Values() {
		if text := v.String(); !strings.Contains(` "" [] {} null false 0 0s `, " "+text+" ") {
			notes[v.Key] = [2]string{"`" + strings.ReplaceAll(text, `"`, "") + "`"}
		}
	}
	for _, v := range Variables {
		name := "`" + v.Name + "`"
		if v.Mods {
			name += "*"
		}
		notes[v.Key] = [2]string{notes[v.Key][0], name}
	}
	table := "| Key | Default | `PILLION_` | Meaning |\n|---|---|---|---|\n"
	walkKeys(reflect.TypeFor[Config](), nil, func(path []string, f field) {
		key := dotted(path)
		if f.tag.Get("doc") == "" {
			t.Errorf("%s has no doc tag", key)
		}
		if f.typ.Kind() != reflect.Struct && !strings.HasPrefix(key, "vision.saved.") {
			doc := strings.NewReplacer("|", `\|`, "*", `\*`).Replace(strings.TrimSuffix(f.tag.Get("doc"), "."))
			table += fmt.Sprintf("| `%s` | %s | %s | %s. |\n", strings.Replace(key, "actions.", "actions[].", 1), notes[key][0], notes[key][1], doc)
		}
	})
	keepCurrent(t, "config.md", func(old string) string {
		before, rest, _ := strings.Cut(old, "| Key | Default |")
		_, after, _ := strings.Cut(rest, "\n\n")
		return before + table + "\n" + after
	})
}

// examples returns the starter file with every example switched on.
func examples() string {
	_, body, _ := strings.Cut(Starter, "\n\n")
	return regexp.MustCompile(`(?m)^# `).ReplaceAllString(body, "")
}

func TestStarterExamplesLoad(t *testing.T) {
	if c := mustLoad(t, examples(), "", nil); c.Warnings != nil || len(c.Actions) != 2 {
		t.Errorf("warnings %v, actions %v", c.Warnings, c.Actions)
	}
}

func TestSchemaAgreesWithLoading(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{
		examples(), read(t, "testdata/mods.yml"), "cooldown: off\nhedge-after: 3\nignore: gen/\nx-mine: 1",
		"mcp-servers: {a: {env: {B: c}}, d: {env: [E]}}", "rwa: true", "review-mode: some", "raw: maybe", "word-wrap: wide",
		"hedge-after: soon", "apis: {a: {base_url: x}}", "actions: {a: b}",
	} {
		root, _ := yamledit.Parse("", content)
		invalid, problems := resolved.Validate(root.Plain()), Check(fileName, []byte(content))
		if (invalid == nil) != (problems == nil) {
			t.Errorf("%.60q: the schema says %v, and loading says %v", content, invalid, problems)
		}
	}
}
