package config

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"pillion/commands/config/yamledit"
	"pillion/engines/mcp"
)

// A field is one key of a settings struct, read from its tags: yaml names it,
// doc describes it and enum, if present, lists its values.
type field struct {
	name  string
	index []int
	typ   reflect.Type
	tag   reflect.StructTag
}

// fieldsOf lists a struct's keys in order, with those of inline structs.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case strings.Contains(options, "inline"):
			for _, inner := range fieldsOf(f.Type) {
				inner.index = append([]int{i}, inner.index...)
				fields = append(fields, inner)
			}
		case name != "" && name != "-":
			fields = append(fields, field{name, f.Index, f.Type, f.Tag})
		}
	}
	return fields
}

func (f field) enum() []string {
	if values := f.tag.Get("enum"); values != "" {
		return strings.Split(values, ",")
	}
	return nil
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

// A decoder lays nodes over Go values. Files, variables and command lines all
// become nodes, so that it checks them all. Unlike a YAML library's, it goes on
// after a mistake, so that one run reports them all, each at its own place.
type decoder struct {
	fields   map[reflect.Type][]field
	problems []Problem
	unused   []Problem
	rejected [][]string // the paths of the values that were not taken
}

func (d *decoder) fail(at Position, format string, args ...any) {
	d.problems = append(d.problems, Problem{Position: at, Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) warn(at Position, format string, args ...any) {
	d.problems = append(d.problems, Problem{Position: at, Message: fmt.Sprintf(format, args...), Warning: true})
}

// decode sets v from n. A null leaves v as it is; a list replaces; a mapping
// adds to what is there.
func (d *decoder) decode(n *yamledit.Node, v reflect.Value, path []string) {
	if n.Kind == yamledit.Null {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.decode(n, v.Elem(), path)
	case reflect.Interface:
		v.Set(reflect.ValueOf(n.Plain()))
	case reflect.Struct, reflect.Map:
		switch {
		case n.Kind != yamledit.Mapping:
			d.mismatch(n, path, "key: value lines")
		case v.Kind() == reflect.Struct:
			d.decodeStruct(n, v, path)
		default:
			d.decodeMap(n, v, path)
		}
	case reflect.Slice:
		d.decodeList(n, v, path)
	default:
		if want := setScalar(n, v); want != "" {
			d.mismatch(n, path, want)
		}
	}
}

func (d *decoder) decodeStruct(n *yamledit.Node, v reflect.Value, path []string) {
	fields, ok := d.fields[v.Type()]
	if !ok {
		if d.fields == nil {
			d.fields = map[reflect.Type][]field{}
		}
		fields = fieldsOf(v.Type())
		d.fields[v.Type()] = fields
	}
	for _, e := range n.Entries {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == e.Key })
		if i < 0 {
			d.unknown(e, path, fields)
			continue
		}
		path := append(path, e.Key)
		target := v.FieldByIndex(fields[i].index)
		if values := fields[i].enum(); values != nil && e.Value.Kind == yamledit.Scalar {
			d.decodeEnum(e.Value, target, path, values)
		} else {
			d.decode(e.Value, target, path)
		}
		if target.Kind() == reflect.String { // names, URLs and keys get pasted with spaces around them
			target.SetString(strings.TrimSpace(target.String()))
		}
	}
}

func (d *decoder) decodeEnum(n *yamledit.Node, v reflect.Value, path, values []string) {
	text := strings.ToLower(strings.TrimSpace(n.Text))
	switch {
	case slices.Contains(values, text):
		d.decode(yamledit.ScalarOf(text), v, path)
	case text != "":
		d.mismatch(n, path, orList(values))
	}
}

func (d *decoder) decodeMap(n *yamledit.Node, v reflect.Value, path []string) {
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Entries)))
	}
	for _, e := range n.Entries {
		key := reflect.ValueOf(e.Key).Convert(v.Type().Key())
		elem := reflect.New(v.Type().Elem()).Elem()
		if old := v.MapIndex(key); old.IsValid() {
			elem.Set(old)
		}
		d.decode(e.Value, elem, append(path, e.Key))
		v.SetMapIndex(key, elem)
	}
}

// decodeList takes a lone text as a list of one, and variables also as the
// mapping that other MCP clients' settings have.
func (d *decoder) decodeList(n *yamledit.Node, v reflect.Value, path []string) {
	items := n.Items
	switch {
	case n.Kind == yamledit.Scalar && n.Text == "":
	case n.Kind == yamledit.Scalar && v.Type().Elem().Kind() == reflect.String:
		items = []*yamledit.Node{n}
	case n.Kind == yamledit.Mapping && v.Type() == reflect.TypeFor[mcp.Variables]():
		for _, e := range n.Entries {
			item := *e.Value
			item.Text = e.Key + "=" + item.Text
			if item.Kind == yamledit.Null {
				item = *yamledit.ScalarOf(e.Key)
			}
			items = append(items, &item)
		}
	case n.Kind != yamledit.List:
		d.mismatch(n, path, "a list")
		return
	}
	v.SetZero()
	for _, item := range items {
		if item.Kind != yamledit.Null {
			elem := reflect.New(v.Type().Elem()).Elem()
			d.decode(item, elem, path)
			v.Set(reflect.Append(v, elem))
		}
	}
}

// setScalar sets v from n's text, or says what it wanted instead.
func setScalar(n *yamledit.Node, v reflect.Value) (want string) {
	text := strings.TrimSpace(n.Text)
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok && n.Kind == yamledit.Scalar {
		if err := u.UnmarshalText([]byte(text)); err != nil {
			return err.Error()
		}
		return ""
	}
	switch {
	case v.Kind() == reflect.String:
		if n.Kind != yamledit.Scalar {
			return "text (put it in quotes)"
		}
		v.SetString(n.Text)
	case n.Kind == yamledit.Scalar && text == "": // as good as absent
	case v.Kind() == reflect.Bool:
		on, ok := parseSwitch(text)
		if !ok {
			return "true or false"
		}
		v.SetBool(on)
	case v.Type() == reflect.TypeFor[time.Duration]():
		length, ok := parseDuration(text)
		if !ok {
			return "a length of time, such as 30s or 2m"
		}
		v.SetInt(int64(length))
	case v.CanInt():
		i, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, v.Type().Bits())
		if err != nil {
			return "a whole number"
		}
		v.SetInt(i)
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return "a number"
		}
		v.SetFloat(f)
	}
	return ""
}

func parseSwitch(text string) (on, ok bool) {
	switch strings.ToLower(text) {
	case "true", "on", "yes", "1":
		return true, true
	case "false", "off", "no", "0":
		return false, true
	}
	return false, false
}

// parseDuration reads a bare number as seconds, and off as 0.
func parseDuration(text string) (time.Duration, bool) {
	if on, ok := parseSwitch(text); ok && !on {
		return 0, true
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	length, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return length, err == nil && length >= 0
}

func (d *decoder) mismatch(n *yamledit.Node, path []string, want string) {
	d.rejected = append(d.rejected, slices.Clone(path))
	name := dotted(path)
	found := ""
	if name == "" {
		name = "the file"
	}
	// Text where a section belongs is often a key pasted one level too high.
	if n.Kind == yamledit.Scalar && len(n.Text) <= 12 && !isSecret(path) {
		found = ", not " + strconv.Quote(n.Text)
	}
	d.fail(n.At, "%s takes %s%s", name, want, found)
}

// walkKeys visits every key below t. NAME stands for a name of the user's.
func walkKeys(t reflect.Type, path []string, visit func([]string, field)) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		walkKeys(t.Elem(), path, visit)
	case reflect.Map:
		walkKeys(t.Elem(), append(path, "NAME"), visit)
	case reflect.Struct:
		for _, f := range fieldsOf(t) {
			visit(append(path, f.name), f)
			walkKeys(f.typ, append(path, f.name), visit)
		}
	}
}

// isSecret reports whether the value at path is a credential.
func isSecret(path []string) bool {
	return len(path) > 0 && strings.HasSuffix(path[len(path)-1], "api-key")
}

func dotted(path []string) string { return strings.Join(path, ".") }

func orList(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
