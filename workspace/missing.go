package workspace

import "slices"

// NoteMissing records that a part of a change could not be put in the draft.
// why is a sentence for the user that names the file. A proposal made from the
// draft is marked incomplete with it.
func (d *Draft) NoteMissing(why string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.missing, why) {
		d.missing = append(d.missing, why)
	}
}

// Missing returns what NoteMissing recorded since the last Reset, in order.
func (d *Draft) Missing() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.missing)
}
