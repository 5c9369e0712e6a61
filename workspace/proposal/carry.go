package proposal

import (
	"fmt"
	"slices"

	"pillion/workspace"
	"pillion/workspace/text"
)

// filesWithRejected is newFiles for p's next revision, with some rejected hunks of p among those
// of the draft. They stay rejected. A file's are left out if they would change one of the draft's hunks.
func (p *Proposal) filesWithRejected(d *workspace.Draft, comment *Comment, rejected []int) []File {
	files := newFiles(d, comment)
	if files == nil || len(rejected) == 0 {
		return files
	}
	carried, _, err := p.Draft(d.Workspace(), rejected...)
	if err != nil {
		return files
	}
	drafted := hunkKeys(files)
	changes := carried.Changes()
	for range 2 { // the second time, without the files that did not fit
		both := d.Workspace().NewDraft()
		if both.Absorb(d.Changes()) != nil {
			break
		}
		for _, c := range changes {
			_ = both.Absorb([]workspace.Change{c}) // one that overlaps is left out
		}
		joined := newFiles(both, comment)
		kept := hunkKeys(joined)
		var altered []string
		for key := range drafted {
			if kept[key] == nil {
				altered = append(altered, key.path)
			}
		}
		if len(altered) > 0 {
			changes = slices.DeleteFunc(changes, func(c workspace.Change) bool {
				return slices.Contains(altered, c.Path) || slices.Contains(altered, c.From)
			})
			continue
		}
		for key, h := range kept {
			if drafted[key] == nil {
				h.Recorded = Rejected
			}
		}
		return joined
	}
	return files
}

// A hunkKey is equal for the same change to the same file, whatever other hunks there are.
type hunkKey struct{ path, change string }

func hunkKeys(files []File) map[hunkKey]*Hunk {
	keys := map[hunkKey]*Hunk{}
	for _, f := range files {
		changes := make([]string, len(f.Hunks))
		after := text.Split(f.After.Text)
		for _, s := range f.sites {
			if s.Hunk != commentSite {
				changes[s.Hunk] += fmt.Sprintf("%d-%d %q ", s.A, s.AEnd, text.Join(after[s.B:s.BEnd]))
			}
		}
		for i, h := range f.Hunks {
			if h.Kind == Create || h.Kind == Replace {
				changes[i] = f.After.Text
			}
			keys[hunkKey{f.Path, string(h.Kind) + " " + changes[i]}] = &f.Hunks[i]
		}
	}
	return keys
}
