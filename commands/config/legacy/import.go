package legacy

import (
	"cmp"
	"slices"
	"strings"

	"pillion/commands/config"
	"pillion/commands/config/yamledit"
)

// Imported says what came of one tool's settings file.
type Imported struct {
	Tool    Tool             `json:"tool"`
	File    string           `json:"file"`
	Carried []string         `json:"carried"` // keys
	Left    []config.Problem `json:"left"`    // what was not carried, and why
}

// Import adds the settings of each tool that has any to the file at path.
// What that file sets already stays. The tools' own files are only read.
func Import(path string) ([]Imported, error) {
	reports := []Imported{}
	var trees []*yamledit.Node
	blank := config.Starter
	for _, tool := range Tools {
		file := tool.settings()
		if file.Path == "" {
			continue
		}
		usable := file.Usable()
		blank = cmp.Or(usable.Text, blank) // a copy of mods.yml keeps the user's comments
		left := append([]config.Problem{}, usable.Left...)
		reports = append(reports, Imported{Tool: tool, File: file.Path, Carried: []string{}, Left: left})
		trees = append(trees, usable.Root)
	}
	if len(reports) == 0 {
		return reports, nil
	}
	return reports, config.Edit(path, blank, func(doc *yamledit.Document) error {
		for i := range reports {
			if err := reports[i].carry(doc, doc.Root, trees[i], nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// carry copies the entries of the section at path. before is the document as
// it was ahead of this tool.
func (r *Imported) carry(doc *yamledit.Document, before, root *yamledit.Node, path []string) error {
	for _, e := range root.EntriesAt(path...) {
		from := append(slices.Clone(path), e.Key)
		to := config.AsWritten(before, from)
		var err error
		old := before.Get(to...)
		setOtherwise := old != nil && old.Kind != yamledit.Null && !old.Equal(e.Value)
		switch {
		case isSection(from):
			err = r.carry(doc, before, root, from)
		case e.Value.Kind == yamledit.Null:
		case setOtherwise || partnerDiffers(before, root, from):
			message := dotted(from) + " is not carried: pillion's settings say otherwise"
			r.Left = append(r.Left, config.Problem{Position: e.Value.At, Message: message, Warning: true})
		default:
			err = doc.Set(to, e.Value)
			r.Carried = append(r.Carried, dotted(from))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dotted(path []string) string { return strings.Join(path, ".") }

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
func partnerDiffers(ours, theirs *yamledit.Node, path []string) bool {
	for _, group := range [][]string{
		{"default-api", "default-model"},
		{"web-search-provider", "web-search-api-key", "web-search-api-key-env"},
	} {
		if slices.Contains(group, dotted(path)) && slices.ContainsFunc(group, func(key string) bool {
			own := ours.Get(key)
			return own != nil && own.Text != "" && !own.Equal(theirs.Get(key))
		}) {
			return true
		}
	}
	return false
}
