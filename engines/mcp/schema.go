package mcp

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// object is a JSON Schema, or any other JSON object.
type object = map[string]any

// portableSchema rewrites a tool's schema in the forms that every vendor takes. It may admit more than the
// original, which costs little, since the server checks each call itself.
func portableSchema(schema any) json.RawMessage {
	original, _ := schema.(object)
	root := flatten(original, original, 0)
	root["type"] = "object"
	if _, has := root["properties"].(object); !has {
		root["properties"] = object{}
	}
	for _, keyword := range []string{"not", "enum", "const", "if", "then", "else"} { // refused at the top
		delete(root, keyword)
	}
	keepTargets(root, original)
	data, _ := json.Marshal(modernize(root)) // it was decoded from JSON
	return data
}

// intoCombinator finds, in JSON, the references into the lists that flatten takes apart. Zod writes a reused schema so.
var intoCombinator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"\$ref":"#/(allOf|anyOf|oneOf)/(\d+)`) })

// keepTargets copies to $defs the branches of the original that references lead into, and points those there.
func keepTargets(flat, original object) {
	data, _ := json.Marshal(original) // it was decoded from JSON
	references := intoCombinator().FindAllStringSubmatch(string(data), -1)
	if len(references) == 0 {
		return
	}
	definitions := object{}
	own, _ := flat["$defs"].(object)
	maps.Copy(definitions, own)
	for _, match := range references {
		branches, _ := original[match[1]].([]any)
		if i, err := strconv.Atoi(match[2]); err == nil && i < len(branches) {
			definitions[match[1]+match[2]] = branches[i]
			flat["$defs"] = definitions
		}
	}
	data, _ = json.Marshal(flat)
	_ = json.Unmarshal(intoCombinator().ReplaceAll(data, []byte(`"$$ref":"#/$$defs/${1}${2}`)), &flat)
}

// maxNesting ends the flattening of a schema that refers to itself.
const maxNesting = 6

// flatten returns a copy of schema that has the properties of its $ref, allOf, anyOf and oneOf in their place.
func flatten(schema, root object, depth int) object {
	flat := object{}
	for keyword, value := range schema {
		if value != nil && !slices.Contains([]string{"$ref", "allOf", "anyOf", "oneOf"}, keyword) {
			flat[keyword] = value
		}
	}
	if depth == maxNesting {
		return flat
	}
	branches := func(keyword string) []object {
		list, _ := schema[keyword].([]any)
		var flattened []object
		for _, item := range list {
			branch, _ := item.(object)
			flattened = append(flattened, flatten(branch, root, depth+1))
		}
		return flattened
	}

	parts := branches("allOf")
	if target := resolve(root, schema["$ref"]); target != nil {
		parts = append(parts, flatten(target, root, depth+1))
	}
	for _, part := range parts {
		addProperties(flat, part)
		require(flat, required(part))
	}
	addAlternatives(flat, branches("anyOf"))
	addAlternatives(flat, branches("oneOf"))
	return flat
}

// resolve follows a reference within root, such as #/$defs/query.
func resolve(root object, reference any) object {
	pointer, _ := reference.(string)
	path, isLocal := strings.CutPrefix(pointer, "#/")
	if !isLocal {
		return nil
	}
	for step := range strings.SplitSeq(path, "/") {
		root, _ = root[step].(object)
	}
	return root
}

// addAlternatives offers the properties of every alternative, and requires those that all of them require.
// The description tells the model the rest.
func addAlternatives(flat object, alternatives []object) {
	if len(alternatives) == 0 {
		return
	}
	common := required(alternatives[0])
	var sets []string
	for _, alternative := range alternatives {
		addProperties(flat, alternative)
		names := required(alternative)
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(names, name) })
		if set := "(" + strings.Join(names, ", ") + ")"; len(names) > 0 && !slices.Contains(sets, set) {
			sets = append(sets, set)
		}
	}
	require(flat, common)
	if len(sets) > 1 {
		description, _ := flat["description"].(string)
		flat["description"] = strings.TrimSpace(description + " Give one of these sets of arguments: " + strings.Join(sets, " or ") + ".")
	}
}

// addProperties adds part's properties to flat. One that both have, in different forms, takes either form.
func addProperties(flat, part object) {
	properties := object{}
	own, _ := flat["properties"].(object)
	maps.Copy(properties, own)
	added, _ := part["properties"].(object)
	for name, schema := range added {
		if earlier, has := properties[name]; has && !sameJSON(earlier, schema) {
			schema = object{"anyOf": []any{earlier, schema}}
		}
		properties[name] = schema
	}
	flat["properties"] = properties
}

func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a) // both were decoded from JSON
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

func required(schema object) []string {
	list, _ := schema["required"].([]any)
	var names []string
	for _, item := range list {
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

func require(schema object, names []string) {
	for _, name := range names {
		if !slices.Contains(required(schema), name) {
			list, _ := schema["required"].([]any)
			schema["required"] = append(slices.Clip(list), name)
		}
	}
}

// modernize returns a copy of a schema in which it and all the schemas within it have been put right by repair.
func modernize(value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = modernize(item)
		}
		return list
	case object:
		schema := maps.Clone(v)
		repair(schema)
		for keyword, inner := range schema {
			switch keyword {
			case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains":
				schema[keyword] = modernize(inner)
			case "properties", "patternProperties", "$defs", "definitions":
				named, _ := inner.(object)
				repaired := object{}
				for name, each := range named {
					repaired[name] = modernize(each)
				}
				schema[keyword] = repaired
			}
		}
		return schema
	}
	return value
}

// repair rewrites the keywords of one schema that belong to an older draft, or that some vendor refuses.
func repair(schema object) {
	if tuple, isTuple := schema["items"].([]any); isTuple {
		schema["prefixItems"] = tuple
		delete(schema, "items")
		delete(schema, "additionalItems")
	}
	types, _ := schema["type"].([]any)
	mayBeArray := schema["type"] == "array" || slices.Contains(types, any("array"))
	if mayBeArray && schema["items"] == nil { // OpenAI and Gemini insist on it
		schema["items"] = object{}
	}
	if _, isList := schema["required"].([]any); !isList {
		delete(schema, "required")
	}
	for keyword, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		exclusive, isFlag := schema[keyword].(bool)
		if isFlag {
			delete(schema, keyword)
		}
		if exclusive && schema[bound] != nil {
			schema[keyword] = schema[bound]
			delete(schema, bound)
		}
	}
	if alternatives, has := schema["anyOf"].([]any); has && schema["type"] != nil { // Kimi wants the type in each
		typed := slices.Clone(alternatives)
		for i, item := range typed {
			if alternative, ok := item.(object); ok {
				withType := object{"type": schema["type"]}
				maps.Copy(withType, alternative)
				typed[i] = withType
			}
		}
		schema["anyOf"] = typed
		delete(schema, "type")
	}
}
