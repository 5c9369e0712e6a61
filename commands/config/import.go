package config

import "slices"

// Imported says what came of one tool's settings file.
type Imported struct {
	Tool    Tool      `json:"tool"`
	File    string    `json:"file"`
	Carried []string  `json:"carried"` // keys
	Left    []Problem `json:"left"`    // what was not carried, and why
}

// Import adds the settings of each tool that has any to the file at path.
// What that file sets already stays. The tools' own files are only read.
func Import(path string) ([]Imported, error) {
	reports := []Imported{}
	var trees []*node
	blank := starter
	for _, tool := range Tools {
		f := tool.read()
		if f.path == "" {
			continue
		}
		var d decoder
		root := f.tree(&d)
		Default().lay(&d, FromFile, root)
		if root.kind != mapping {
			root = &node{}
		} else if tool == Mods && len(d.problems) == 0 {
			blank = toText(f.data) // with the user's comments
		}
		for _, bad := range d.rejected {
			if len(bad) > 0 && root.get(bad...) != nil {
				root = root.with(bad, nil)
			}
		}
		reports = append(reports, Imported{tool, f.path, []string{}, slices.Concat([]Problem{}, d.problems, d.unused)})
		trees = append(trees, root)
	}
	if len(reports) == 0 {
		return reports, nil
	}
	return reports, update(path, blank, func(doc *document) error {
		for i := range reports {
			if err := reports[i].carry(doc, doc.root, trees[i], nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// carry copies the entries of the section at path. before is the document as
// it was ahead of this tool.
func (r *Imported) carry(doc *document, before, root *node, path []string) error {
	for _, e := range root.entriesAt(path...) {
		from := append(slices.Clone(path), e.key)
		to := spelt(before, from)
		var err error
		switch old := before.get(to...); {
		case isSection(from):
			err = r.carry(doc, before, root, from)
		case e.value.kind == null:
		case old != nil && old.kind != null && !old.equal(e.value) || partnerDiffers(before, root, from):
			r.Left = append(r.Left, Problem{e.value.at, dotted(from) + " is not carried: pillion's settings say otherwise", true})
		default:
			err = doc.set(to, e.value)
			r.Carried = append(r.Carried, dotted(from))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isSection reports whether the entries at path are carried one by one. An
// endpoint's are not: one file's key must never meet another file's URL.
func isSection(path []string) bool {
	switch dotted(path) {
	case "apis", "roles", "prompts", "format-text", "mcp-servers", "builtin-tools",
		"search", "search.engines", "vision", "vision.providers", "vision.guards", "vision.reuse", "vision.saved":
		return true
	}
	return len(path) == 3 && path[1] == "saved"
}

// partnerDiffers reports whether the key at path makes sense only together with
// another, which the two files set differently.
func partnerDiffers(ours, theirs *node, path []string) bool {
	for _, group := range [][]string{
		{"default-api", "default-model"},
		{"web-search-provider", "web-search-api-key", "web-search-api-key-env"},
	} {
		if slices.Contains(group, dotted(path)) && slices.ContainsFunc(group, func(key string) bool {
			own := ours.get(key)
			return own != nil && own.text != "" && !own.equal(theirs.get(key))
		}) {
			return true
		}
	}
	return false
}
