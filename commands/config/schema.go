package config

import (
	"encoding/json"
	"reflect"
	"time"

	"pillion/engines/mcp"
)

// Schema returns a JSON Schema of the settings file, made from the Go types.
func Schema() []byte {
	schema := schemaOf(reflect.ValueOf(*Default()))
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "pillion settings"
	schema["patternProperties"] = object{"^x-": object{"description": "Ignored: a place for YAML anchors."}}
	for _, key := range retiredKeys {
		schema["properties"].(object)[key.name] = object{"description": "Has no effect: " + key.why + ".", "deprecated": true}
	}
	data, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		panic(err) // it holds only maps, strings, numbers and booleans
	}
	return append(data, '\n')
}

type object = map[string]any

// schemaOf describes v's type, and gives v as the default unless it is zero.
// Every type admits null, which is what a key with nothing after it holds.
func schemaOf(v reflect.Value) object {
	t := v.Type()
	typed := func(names ...string) object {
		schema := object{"type": append(names, "null")}
		if !v.IsZero() && t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
			schema["default"] = display(v)
		}
		return schema
	}
	switches := []any{true, false, "on", "off", "yes", "no", nil}
	var schema object
	kind := t.Kind()
	switch {
	case t == reflect.TypeFor[time.Duration]():
		schema = typed("string", "number")
		schema["pattern"] = `^(off|0|([0-9.]+ ?(ns|us|ms|s|m|h) ?)+)$`
	case t == reflect.TypeFor[Format]():
		schema = typed("string", "boolean")
	case kind == reflect.Bool:
		if t == reflect.TypeFor[AutoSwitch]() {
			switches = append(switches, "auto")
		}
		schema = typed("boolean", "string")
		schema["enum"] = switches
	case kind == reflect.String:
		schema = typed("string")
	case v.CanInt():
		schema = typed("integer")
	case v.CanFloat():
		schema = typed("number")
	case kind == reflect.Pointer:
		schema = schemaOf(reflect.Zero(t.Elem()))
	case kind == reflect.Slice:
		schema = typed("array")
		if t.Elem().Kind() == reflect.String {
			schema = typed("array", "string")
		}
		if t == reflect.TypeFor[mcp.Variables]() {
			schema = typed("array", "string", "object")
		}
		schema["items"] = schemaOf(reflect.Zero(t.Elem()))
	case kind == reflect.Map:
		schema = typed("object")
		schema["additionalProperties"] = schemaOf(reflect.Zero(t.Elem()))
	case kind == reflect.Struct:
		schema = typed("object")
		schema["additionalProperties"], schema["properties"] = false, propertiesOf(v)
	default:
		schema = object{}
	}
	return schema
}

func propertiesOf(v reflect.Value) object {
	properties := object{}
	for _, f := range fieldsOf(v.Type()) {
		schema := schemaOf(v.FieldByIndex(f.index))
		schema["description"] = f.tag.Get("doc")
		if values := f.enum(); values != nil {
			schema["enum"] = values
		}
		properties[f.name] = schema
	}
	return properties
}
