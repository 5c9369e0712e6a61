package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/workspace"
	"pillion/workspace/text"
)

// Files returns the tools that read and edit a draft. The gate decides on reads
// outside the workspace; nothing outside it can be edited.
func Files(d *workspace.Draft, gate *policy.Gate) []Tool {
	f := fileTools{d, gate, map[string][2]string{}}
	const final = `"final":{"type":"string","description":"One-line summary, if this finishes the task"}`
	define := func(name, description, properties, required string) llm.Tool {
		return llm.Tool{Name: name, Description: description, Schema: json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`)}
	}
	return []Tool{{
		Tool: define("fs_read_file", "Read a file as numbered lines, or list a folder.",
			`"path":{"type":"string"},"offset":{"type":"integer","description":"First line, from 1"},"limit":{"type":"integer","description":"Lines"}`, `"path"`),
		ReadOnly: true, Subject: subjectOf("path"), Run: f.read,
	}, {
		Tool: define("fs_search", "Find lines by RE2 regular expression. Honours .gitignore.",
			`"query":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"}`, `"query"`),
		ReadOnly: true, Subject: subjectOf("query"), Run: f.search,
	}, {
		Tool: define("fs_replace", "Replace old_text, quoted without line numbers. It must be unique in the file unless all is set.",
			`"path":{"type":"string"},"old_text":{"type":"string"},"new_text":{"type":"string"},"all":{"type":"boolean"},`+final, `"path","old_text","new_text"`),
		Subject: subjectOf("path"), Run: editing(f.replace),
	}, {
		Tool: define("fs_write_file", "Create a file, or overwrite one that you have read.",
			`"path":{"type":"string"},"content":{"type":"string"},`+final, `"path","content"`),
		Subject: subjectOf("path"), Run: editing(f.write),
	}, {
		Tool: define("fs_apply_patch", "Edit, add, move or delete files, all or nothing. Takes a unified diff, or *** Begin Patch with *** Add File:, *** Update File:, *** Move to: and *** Delete File: sections.",
			`"patch":{"type":"string"},`+final, `"patch"`),
		Subject: patchSubject, Run: editing(f.patch),
	}}
}

type fileTools struct {
	draft *workspace.Draft
	gate  *policy.Gate
	made  map[string][2]string // the text before and after each edit so far
}

// ErrNoChange is the error of an edit that asks for none. Nothing is missing
// from the draft because of it.
var ErrNoChange = errors.New("nothing would change")

// edit changes a file's text, unless the same request has been carried out and
// still stands: a model that repeats a call must not add its lines twice.
func (f fileTools) edit(path, request string, change func(string) (string, error)) (repeated bool, err error) {
	err = f.draft.Edit(path, func(s string) (string, error) {
		if made, ok := f.made[request]; ok {
			if merged, _ := text.Merge(made[0], made[1], s); merged == s {
				repeated = true
				return s, nil
			}
		}
		edited, err := change(s)
		if err == nil {
			f.made[request] = [2]string{s, edited}
		}
		return edited, err
	})
	return repeated, err
}

const repeatedEdit = "You had made this edit already, so it was not made again."

// editing makes a Tool.Run of an edit, which says what it did.
func editing(edit func(*arguments) (string, error)) func(context.Context, json.RawMessage) (Result, error) {
	return func(_ context.Context, raw json.RawMessage) (Result, error) {
		args := readArguments(raw)
		done, err := edit(args)
		if err != nil {
			return Result{}, err
		}
		switch args.bare("final") {
		case "true":
			return Result{Text: done, Final: done}, nil
		case "false":
			return Result{Text: done}, nil
		}
		return Result{Text: done, Final: strings.TrimSpace(args.optional("final"))}, nil
	}
}

func (f fileTools) replace(args *arguments) (string, error) {
	path, old, replacement, all := plainPath(args.required("path")), args.required("old_text"), args.required("new_text"), args.flag("all")
	switch {
	case args.err != nil:
		return "", args.err
	case old == "":
		return "", fmt.Errorf("old_text is empty; quote the text to replace, or use fs_write_file for a new %s", path)
	case old == replacement:
		return "", fmt.Errorf("old_text and new_text are the same, so %w in %s", ErrNoChange, path)
	}
	count := 0
	repeated, err := f.edit(path, fmt.Sprintf("%q", []string{path, old, replacement, args.bare("all")}), func(s string) (edited string, err error) {
		edited, count, err = text.Replace(s, strings.TrimPrefix(old, text.BOM), strings.TrimPrefix(replacement, text.BOM), all)
		return edited, err
	})
	if repeated {
		return repeatedEdit, err
	}
	return fmt.Sprintf("Edited %s in %s.", path, prose.Count(count, "place")), err
}

func (f fileTools) write(args *arguments) (string, error) {
	path, content := plainPath(args.required("path")), args.required("content")
	if args.err != nil {
		return "", args.err
	}
	return "Wrote " + path + ".", f.draft.Write(path, content)
}

// plainPath reads a path that a model spelled as a shell or an editor would.
// Taken as it is, it would make a folder named "~" or "file:".
func plainPath(path string) string {
	if strings.HasPrefix(path, "~/") {
		return workspace.ExpandHome(path)
	}
	if u, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file:///") {
		return u.Path
	}
	return path
}
