package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// synonyms holds, for an argument's name, the names that it has in the tools
// that models are trained on. They are written as nameKey gives them.
var synonyms = map[string][]string{
	"path": {"filepath", "file", "filename", "targetfile", "absolutepath", "relativepath", "notebookpath",
		"dir", "directory", "dirpath", "targetdirectory", "folder", "image", "imagepath", "imageurl", "url"},
	"offset":     {"startline", "linestart", "start"},
	"limit":      {"lines", "numlines", "maxlines"},
	"old_text":   {"oldstring", "oldstr", "old", "oldcontent", "search", "find"},
	"new_text":   {"newstring", "newstr", "new", "newcontent", "replace", "replacement"},
	"all":        {"replaceall", "allowmultiple"},
	"content":    {"contents", "text", "filetext", "filecontent", "code"},
	"patch":      {"input", "diff", "patchtext"},
	"query":      {"pattern", "regex", "q", "search", "searchterm", "searchquery"},
	"glob":       {"include", "includepattern", "filepattern", "globpattern"},
	"context":    {"c", "contextlines"},
	"command":    {"cmd", "script"},
	"workdir":    {"cwd", "dir", "directory", "dirpath", "workingdir", "workingdirectory"},
	"timeout":    {"timeoutseconds", "timeoutsec"},
	"background": {"runinbackground", "isbackground"},
	"id":         {"bashid", "shellid", "taskid"},
	"question":   {"prompt", "query"},
	"url":        {"uri", "link"},
	"site":       {"domain"},
	"name":       {"skill", "skillname"},
	"file":       {"path", "filepath"},
	"final":      {"summary"},
	"items":      {"todos", "plan"},
}

// remarks are the arguments in which other agents' tools have the model explain a call. They change nothing.
var remarks = []string{"description", "explanation", "instruction", "justification"}

// toolSynonyms is to tools what synonyms is to their arguments.
var toolSynonyms = map[string][]string{
	"fs_read_file":   {"read", "readfile", "viewfile", "listdir", "listdirectory"},
	"fs_search":      {"grep", "grepsearch", "searchfilecontent"},
	"fs_replace":     {"edit", "editfile", "replace", "strreplace"},
	"fs_write_file":  {"write", "writefile", "writetofile", "createfile"},
	"fs_apply_patch": {"applypatch"},
	"shell_run":      {"bash", "shell", "runcommand", "runshellcommand", "executecommand", "execcommand"},
}

// OwnName returns the offered tool that a model means by a name, or else that name.
func OwnName(name string, offered []string) string {
	if slices.Contains(offered, name) {
		return name
	}
	key := nameKey(strings.TrimPrefix(name, "functions."))
	for _, own := range offered {
		if nameKey(own) == key || slices.Contains(toolSynonyms[own], key) {
			return own
		}
	}
	return name
}

// nameKey is equal for file_path, filePath and file-path.
func nameKey(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

// parameters holds the JSON type of each argument that a tool has, by name.
type parameters map[string]struct {
	Type any `json:"type"`
}

// Strict returns tools whose calls have their arguments read against the tool's
// schema first. The names that other agents' tools use are understood, and so
// is a value of the wrong type whose meaning is plain. An argument that the
// tool lacks is refused, since the call would not do what was meant.
func Strict(tools []Tool) []Tool {
	strict := slices.Clone(tools)
	for i, t := range tools {
		if t.Subject != nil {
			strict[i].Subject = func(raw json.RawMessage) string {
				args, _ := t.Arguments(raw) // Run reports the mistake
				return t.Subject(args)
			}
		}
		if t.Paths != nil {
			strict[i].Paths = func(raw json.RawMessage) []string {
				args, _ := t.Arguments(raw)
				return t.Paths(args)
			}
		}
		strict[i].Run = func(ctx context.Context, raw json.RawMessage) (Result, error) {
			args, err := t.Arguments(raw)
			if err != nil {
				return Result{}, err
			}
			return t.Run(ctx, args)
		}
	}
	return strict
}

// Arguments returns a call's arguments as the tool's schema names and types
// them; see Strict. With an error, it returns them as they were given.
func (t Tool) Arguments(raw json.RawMessage) (json.RawMessage, error) {
	var schema struct {
		Properties parameters `json:"properties"`
	}
	hasSchema := json.Unmarshal(t.Schema, &schema) == nil && schema.Properties != nil
	if !hasSchema || !json.Valid(raw) {
		return raw, nil
	}
	params := schema.Properties
	given := readArguments(raw)
	given.unwrap(params)
	given.convertUnits(params)
	understood := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(given.fields)) {
		if !given.has(name) {
			continue
		}
		own, ok := params.find(name)
		if !ok && slices.Contains(remarks, name) {
			continue
		}
		if !ok {
			return raw, fmt.Errorf("%s has no argument %q, so nothing was done; its arguments are %s",
				t.Name, name, strings.Join(slices.Sorted(maps.Keys(params)), ", "))
		}
		value := coerce(own, params[own].Type, given.fields[name])
		if other, twice := understood[own]; twice && !bytes.Equal(other, value) {
			return raw, fmt.Errorf("the argument %q is given twice, under two names and with two values", own)
		}
		understood[own] = value
	}
	if given.err != nil {
		return raw, given.err
	}
	return encodeJSON(understood), nil
}

// find returns the tool's own name for an argument.
func (p parameters) find(name string) (string, bool) {
	if _, ok := p[name]; ok {
		return name, true
	}
	key, names := nameKey(name), slices.Sorted(maps.Keys(p))
	i := slices.IndexFunc(names, func(own string) bool { return nameKey(own) == key })
	if i < 0 {
		i = slices.IndexFunc(names, func(own string) bool { return slices.Contains(synonyms[own], key) })
	}
	if i < 0 {
		return "", false
	}
	return names[i], true
}

// unwrap takes the arguments out of {"arguments": {…}}.
func (a *arguments) unwrap(params parameters) {
	for _, wrapper := range []string{"arguments", "parameters", "args"} {
		if _, own := params[wrapper]; !own && len(a.fields) == 1 && a.has(wrapper) {
			*a = *readArguments(a.fields[wrapper])
		}
	}
}

// convertUnits rewrites the arguments that other tools measure in another way.
func (a *arguments) convertUnits(params parameters) {
	set := func(name string, n int) { a.fields[name] = json.RawMessage(strconv.Itoa(n)) }
	_, hasTimeout := params["timeout"]
	if name := a.spelling("timeoutms"); hasTimeout && name != "" && !a.has("timeout") {
		set("timeout", (a.count(name)+999)/1000)
		delete(a.fields, name)
	}
	if _, hasLimit := params["limit"]; !hasLimit || a.has("limit") {
		return
	}
	var lines []int // the first and the last, which is -1 for the end
	if name := a.spelling("viewrange"); json.Unmarshal(a.fields[name], &lines) == nil && len(lines) == 2 {
		set("offset", lines[0])
		set("limit", max(lines[1]-lines[0]+1, 0))
		delete(a.fields, name)
	}
	if name := a.spelling("endline", "lineend", "end"); name != "" {
		first := max(a.count(a.spelling(append([]string{"offset"}, synonyms["offset"]...)...)), 1)
		if a.bare(name) != "-1" && a.count(name) > 0 {
			set("limit", max(a.count(name)-first+1, 1))
		}
		delete(a.fields, name)
	}
}

// spelling returns the name under which one of the keys is given, or "".
func (a *arguments) spelling(keys ...string) string {
	for name := range a.fields {
		if a.has(name) && slices.Contains(keys, nameKey(name)) {
			return name
		}
	}
	return ""
}

// coerce gives a value the JSON type that is wanted, if its meaning is plain.
// Any other value is left for the tool to refuse.
func coerce(name string, wanted any, value json.RawMessage) json.RawMessage {
	var s string
	quoted := json.Unmarshal(value, &s) == nil
	switch {
	case wanted == "string" && !quoted:
		if s, ok := asText(name, value); ok {
			return encodeJSON(s)
		}
	case wanted != "string" && wanted != nil && quoted && json.Valid([]byte(s)):
		return json.RawMessage(s)
	}
	return value
}

// asText reads a value that is not a string as the text of the named argument.
func asText(name string, value json.RawMessage) (string, bool) {
	if value[0] != '[' && value[0] != '{' {
		return string(value), true // a number or a truth value
	}
	var list []string
	isList := json.Unmarshal(value, &list) == nil
	switch {
	case name == "content" && value[0] == '{':
		var b bytes.Buffer
		err := json.Indent(&b, value, "", "  ")
		return b.String() + "\n", err == nil
	case !isList || len(list) == 0 || name == "content": // a list could be a file's lines, or its JSON
		return "", false
	case len(list) == 1:
		return list[0], true
	case name == "command":
		return commandLine(list)
	}
	return strings.Join(list, "\n"), slices.Contains([]string{"old_text", "new_text", "patch"}, name)
}

// commandLine reads a program and its arguments, as in ["bash", "-lc", "make test"].
func commandLine(words []string) (string, bool) {
	isShell := slices.Contains([]string{"sh", "bash", "zsh"}, strings.TrimPrefix(words[0], "/bin/"))
	if isShell && len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		return words[2], true
	}
	if strings.Contains(words[0], " ") {
		return "", false // these are several commands, not one
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		quoted[i], err = syntax.Quote(word, syntax.LangPOSIX)
		if err != nil {
			return "", false
		}
	}
	return strings.Join(quoted, " "), true
}

// encodeJSON is json.Marshal that leaves <, > and & readable, since users are shown arguments.
func encodeJSON(value any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, and JSON that has been read
	return bytes.TrimSpace(b.Bytes())
}
