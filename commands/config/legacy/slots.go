package legacy

import (
	"fmt"
	"strings"

	"pillion/commands/config"
	"pillion/commands/config/yamledit"
	"pillion/engines/vision"
)

// SaveSlot keeps a copy of a vision provider's settings under a label.
func SaveSlot(path, provider, label string) error {
	provider = vision.Canonical(provider)
	return config.Edit(path, config.Starter, func(doc *yamledit.Document) error {
		slot := doc.Root.Get(config.AsWritten(doc.Root, []string{"vision", "providers", provider})...)
		if slot == nil || len(slot.Entries) == 0 {
			return fmt.Errorf("vision.providers.%s has no settings to save", provider)
		}
		return doc.Set(config.AsWritten(doc.Root, []string{"vision", "saved", provider, label}), slot)
	})
}

// UseSlot replaces a vision provider's settings, whole, with those saved under
// a label. Unless told to discard them, it refuses to lose settings that are
// not saved under any.
func UseSlot(path, provider, label string, discard bool) error {
	provider = vision.Canonical(provider)
	return config.Edit(path, config.Starter, func(doc *yamledit.Document) error {
		at := config.AsWritten(doc.Root, []string{"vision", "providers", provider})
		current := doc.Root.Get(at...)
		kept := discard || current == nil || len(current.Entries) == 0
		var chosen *yamledit.Node
		var labels []string
		for _, e := range doc.Root.EntriesAt(config.AsWritten(doc.Root, []string{"vision", "saved", provider})...) {
			kept = kept || e.Value.Equal(current)
			labels = append(labels, e.Key)
			if e.Key == label {
				chosen = e.Value
			}
		}
		switch {
		case labels == nil:
			return fmt.Errorf("nothing is saved for %s; run `pillion config save %[1]s LABEL` first", provider)
		case chosen == nil:
			return fmt.Errorf("nothing is saved for %s as %q; the labels are %s", provider, label, strings.Join(labels, ", "))
		case !kept:
			return fmt.Errorf("the settings of %s are not saved; run `pillion config save %[1]s LABEL` first, or add --discard", provider)
		}
		return doc.Set(at, chosen)
	})
}
