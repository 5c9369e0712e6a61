package report

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// repairs gives values the types that a report has, and notes where it did.
type repairs struct {
	missing, converted, dropped []string // paths
}

func note(paths *[]string, path string) {
	if !slices.Contains(*paths, path) {
		*paths = append(*paths, path)
	}
}

func (r *repairs) warnings() (out []string) {
	for _, w := range []struct {
		paths         []string
		before, after string
	}{
		{r.missing, "the answer left out ", ""},
		{r.converted, "the answer had the wrong type for ", ", which was converted"},
		{r.dropped, "the answer had an unusable value for ", ", which was dropped"},
	} {
		if len(w.paths) > 0 {
			out = append(out, w.before+strings.Join(w.paths, ", ")+w.after)
		}
	}
	return out
}

// conform returns v in the shape s, or nil if it cannot be read that way.
// position is that of the enclosing list item, from 1.
func (r *repairs) conform(s shape, v any, path string, position int) any {
	if text, ok := v.(string); ok && (s.kind == "object" || s.kind == "array") {
		// Tool calls sometimes carry a nested value as a string of JSON.
		trimmed := strings.TrimSpace(text)
		isNested := json.Valid([]byte(trimmed)) && strings.ContainsAny(trimmed[:1], "{[")
		if isNested && unmarshal(trimmed, &v) == nil {
			note(&r.converted, path)
		}
	}
	v, converted := s.convert(v)
	if v == nil {
		note(&r.dropped, path)
		return nil
	}
	if converted {
		note(&r.converted, path)
	}
	switch v := v.(type) {
	case []any:
		items := []any{}
		for _, item := range v {
			item = r.conform(*s.item, item, path+"[]", len(items)+1)
			if item != nil {
				items = append(items, item)
			}
		}
		return items
	case map[string]any:
		return r.object(s, v, path, position)
	}
	return v
}

func (r *repairs) object(s shape, given map[string]any, path string, position int) object {
	out := object{}
	for _, f := range s.fields {
		at := strings.TrimPrefix(path+"."+f.name, ".")
		value := f.lookUp(given)
		if value != nil {
			value = r.conform(f, value, at, position)
		} else if !f.optional {
			note(&r.missing, at)
		}
		if value == nil && !f.optional {
			value = f.blank(position)
		}
		if value != nil {
			out = append(out, member{f.name, value})
		}
	}
	if path == "ocr" && out[0].value == "" { // the lines are the same text
		var lines []string
		for _, line := range out[1].value.([]any) {
			lines = append(lines, line.(object)[0].value.(string))
		}
		out[0].value = strings.Join(lines, "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(s.fields, func(f shape) bool { return f.named(name) }) {
			out = append(out, member{name, given[name]})
		}
	}
	return out
}

// convert gives v the JSON type of s, if that loses nothing, or returns nil.
func (s shape) convert(v any) (_ any, converted bool) {
	switch v := v.(type) {
	case nil:
		return nil, false
	case map[string]any:
		if s.kind == "object" {
			return v, false
		}
	case []any:
		switch s.kind {
		case "array":
			return v, false
		case "string":
			return joinLines(v), true
		case "object":
			return s.wrap("array", v), true
		}
	case json.Number:
		if _, err := v.Float64(); err == nil && s.kind == "number" {
			return v, false
		} else if s.kind == "string" {
			return v.String(), true
		}
	case string:
		switch s.kind {
		case "string":
			return v, false
		case "number":
			return parseNumber(v), true
		case "object":
			return s.wrap("string", v), true
		case "array":
			if v == "" {
				return []any{}, true
			}
		}
	}
	if s.kind == "array" {
		return []any{v}, true
	}
	return nil, false
}

// joinLines makes one string of a list of strings. For any other list it returns nil.
func joinLines(items []any) any {
	lines := make([]string, len(items))
	for i, item := range items {
		line, isString := item.(string)
		if !isString {
			return nil
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// parseNumber returns the finite number that text spells, or nil.
func parseNumber(text string) any {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return nil
	}
	return n
}

// wrap makes an object of a bare value, which goes to the field named text or
// else to the first of its kind: a string for a line, a list for the layout.
func (s shape) wrap(kind string, v any) any {
	i := slices.IndexFunc(s.fields, func(f shape) bool { return f.kind == kind && f.name == "text" })
	if i < 0 {
		i = slices.IndexFunc(s.fields, func(f shape) bool { return f.kind == kind })
	}
	if i < 0 {
		return nil
	}
	return map[string]any{s.fields[i].name: v}
}

// blank is what stands in for a required value. The only number in a report
// is a region's reading order, for which its place in the list stands.
func (s shape) blank(position int) any {
	switch s.kind {
	case "number":
		return position
	case "array":
		return []any{}
	case "object":
		return new(repairs).object(s, nil, s.name, position)
	}
	return ""
}

// named reports whether the shape has this name in any spelling, such as fullText for full_text.
func (s shape) named(name string) bool {
	return strings.EqualFold(strings.ReplaceAll(s.name, "_", ""), strings.ReplaceAll(name, "_", ""))
}

func (s shape) lookUp(given map[string]any) any {
	if v, ok := given[s.name]; ok {
		return v
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if s.named(name) {
			return given[name]
		}
	}
	return nil
}

// present counts the fields of s that given has.
func (s shape) present(given map[string]any) (n int) {
	for _, f := range s.fields {
		if f.lookUp(given) != nil {
			n++
		}
	}
	return n
}
