package config

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"pillion/commands/config/yamledit"
	"pillion/engines/llm"
	"pillion/engines/mcp"
	"pillion/engines/search"
	"pillion/engines/secret"
)

// A Value is one setting as it may be shown: credentials are masked.
type Value struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Source Source `json:"source"`
}

// String returns the value on one line.
func (v Value) String() string { return yamledit.Inline(nodeOf(reflect.ValueOf(v.Value), nil)) }

// Values lists the settings that apply, in the order of the manual. Within a
// named entry, such as an API, it lists only what is set.
func (c *Config) Values() []Value {
	var values []Value
	var visit func(v reflect.Value, path []string, named bool)
	visit = func(v reflect.Value, path []string, named bool) {
		source := c.Source(path...)
		listed := len(values)
		switch v.Kind() {
		case reflect.Struct:
			for _, f := range fieldsOf(v.Type()) {
				visit(v.FieldByIndex(f.index), append(path, f.name), named)
			}
		case reflect.Map:
			for _, name := range sortedKeys(v) {
				visit(v.MapIndex(name), append(path, name.String()), true)
			}
		}
		if len(values) == listed && (!named || source.Layer != FromDefault) {
			values = append(values, Value{dotted(path), nodeOf(v, path).Plain(), source})
		}
	}
	shown := *c
	shown.DefaultModel = cmp.Or(c.ProjectModel, c.DefaultModel)
	visit(reflect.ValueOf(shown), nil, false)
	return values
}

// HoldsKeys reports whether the user's file has an API key written in it.
func (c *Config) HoldsKeys() bool {
	return slices.ContainsFunc(c.Values(), func(v Value) bool {
		return isSecret([]string{v.Key}) && v.Value != "" && v.Source.Layer == FromFile
	})
}

// VendorValues lists the vendors' own variables that are set, each as $NAME.
func VendorValues() (values []Value) {
	var names []string
	for _, vendor := range llm.Vendors() {
		names = slices.Concat(names, vendor.KeyVars, vendor.URLVars)
	}
	for _, engine := range search.Names() {
		if engine != search.Local && engine != search.Custom {
			names = append(names, strings.ToUpper(engine)+"_API_KEY", strings.ToUpper(engine)+"_BASE_URL")
		}
	}
	for _, name := range names {
		value := os.Getenv(name)
		if value == "" {
			continue
		}
		shown := secret.Scrub(value)
		if strings.HasSuffix(name, "_KEY") {
			shown = maskKeys(value)
		}
		values = append(values, Value{"$" + name, shown, Source{Layer: FromEnv}})
	}
	return values
}

func sortedKeys(m reflect.Value) []reflect.Value {
	return slices.SortedFunc(slices.Values(m.MapKeys()), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
}

// nodeOf returns the value at path as it would be written, but masked.
func nodeOf(v reflect.Value, path []string) *yamledit.Node {
	n := &yamledit.Node{}
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		return nodeOf(v.Elem(), path)
	case reflect.Slice:
		n.Kind = yamledit.List
		for i := range v.Len() {
			item := path
			if i > 0 && v.Type().Elem().Kind() == reflect.String && isSecretFlag(v.Index(i-1).String()) {
				item = append(path, "token")
			}
			n.Items = append(n.Items, nodeOf(v.Index(i), item))
		}
	case reflect.Map:
		n.Kind = yamledit.Mapping
		for _, key := range sortedKeys(v) {
			n.Entries = append(n.Entries, yamledit.Entry{Key: key.String(), Value: nodeOf(v.MapIndex(key), append(path, key.String()))})
		}
	case reflect.Struct:
		n.Kind = yamledit.Mapping
		for _, f := range fieldsOf(v.Type()) {
			if inner := v.FieldByIndex(f.index); !inner.IsZero() {
				n.Entries = append(n.Entries, yamledit.Entry{Key: f.name, Value: nodeOf(inner, append(path, f.name))})
			}
		}
	case reflect.String:
		return yamledit.ScalarOf(mask(path, v.String()))
	default:
		return yamledit.ScalarOf(display(v))
	}
	return n
}

// display returns a scalar or list as a user would write it.
func display(v reflect.Value) any {
	length, ok := v.Interface().(time.Duration)
	if !ok {
		return v.Interface()
	}
	if text := length.String(); strings.HasSuffix(text, "m0s") {
		return strings.TrimSuffix(text, "0s")
	}
	return length.String()
}

func mask(path []string, text string) string {
	if len(path) == 0 || text == "" {
		return text
	}
	last := path[len(path)-1]
	name, _, assigns := strings.Cut(text, "=")
	switch {
	case isSecret(path):
		return maskKeys(text)
	case len(path) > 3 && secret.IsKeyName(last) && !strings.HasPrefix(last, "api-key-"),
		slices.Contains(path, "headers") && !strings.Contains(text, "${"):
		return secret.Redacted
	case assigns && (last == "env" || last == "args" && secret.IsKeyName(name)):
		return name + "=" + secret.Redacted
	case path[0] == "mcp-servers":
		return secret.Scrub(text, mcp.Server{URL: text}.Secrets()...)
	}
	return secret.Scrub(text)
}

// maskKeys masks each key of a comma-separated list.
func maskKeys(list string) string {
	keys := secret.Split(list)
	for i, key := range keys {
		keys[i] = secret.Mask(key)
	}
	return strings.Join(keys, ",")
}

// isSecretFlag reports whether arg is an option such as --token.
func isSecretFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && secret.IsKeyName(arg)
}
