package shadow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"pillion/workspace"
)

// harvest adds what the command changed in v to the draft.
func (j *job) harvest(v view) error {
	root, err := os.OpenRoot(j.ws.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	h := harvester{job: j, disk: root, ignorer: j.ws.Ignorer(), out: relocation{v.root(), j.ws.Root()}, discarded: map[string]bool{}}
	touched, err := v.touched(func(rel, dir string) bool { return buildCache(dir) && !j.layer.under(rel) })
	if err != nil {
		return fmt.Errorf("reading what the command changed: %w", err)
	}
	var changes []workspace.Change
	size := 0
	for _, rel := range slices.Sorted(maps.Keys(touched)) {
		c, err := h.change(rel, touched[rel])
		if err != nil {
			h.lose(rel, touched[rel], err)
		} else if c.Before != c.After {
			changes = append(changes, c)
			size += len(c.Before.Text) + len(c.After.Text)
		}
		if len(changes) > workspace.MaxDraftFiles || size > workspace.MaxDraftSize {
			return fmt.Errorf("none of the command's changes were kept: one proposal holds at most %d files and %d MiB; make the change in parts",
				workspace.MaxDraftFiles, workspace.MaxDraftSize>>20)
		}
	}
	if j.ForModel && len(changes) > 0 {
		for _, rel := range j.redactor.leaks(changes) {
			j.report.Lost = append(j.report.Lost, fmt.Errorf("%s would gain a value that is withheld as secret", rel))
			changes = slices.DeleteFunc(changes, func(c workspace.Change) bool { return c.Path == rel })
		}
	}
	j.report.Discarded = slices.Sorted(maps.Keys(h.discarded))
	together := j.draft.Absorb(changes) == nil
	for _, c := range changes {
		if !together { // one that no proposal can hold must not take the others with it
			if err := j.draft.Absorb([]workspace.Change{c}); err != nil {
				h.lose(c.Path, touched[c.Path], err)
				continue
			}
		}
		j.report.Changed = append(j.report.Changed, c.Path)
	}
	return nil
}

// lose reports a change that cannot be proposed. The work of a user's command
// may have taken long, so its file is set aside for them.
func (h *harvester) lose(rel, file string, why error) {
	h.report.Lost = append(h.report.Lost, why)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || h.ForModel {
		return
	}
	dir := h.report.Aside
	if dir == "" {
		parent := filepath.Join(h.cache, "aside")
		prune(parent, unusedAfter)
		dir = filepath.Join(parent, rand.Text()[:8])
	}
	target := filepath.Join(dir, rel)
	if os.MkdirAll(filepath.Dir(target), 0o700) == nil && (os.Rename(file, target) == nil || copyFile(file, target, info.Mode()) == nil) {
		h.report.Aside = dir
	}
}

type harvester struct {
	*job
	disk      *os.Root
	ignorer   *workspace.Ignorer
	out       relocation
	discarded map[string]bool
}

// change returns what became of rel, whose content is now in file. It is the
// zero Change for one that is discarded.
func (h *harvester) change(rel, file string) (c workspace.Change, err error) {
	before, laid := h.layer[rel]
	if laid && !before.Exists && file == "" {
		return c, nil
	}
	if name := h.unwanted(rel, before.Exists); name != "" {
		// git rewrites its index even to read.
		if rel != ".git/index" && !h.discarded[name] && (laid || h.differs(rel, file)) {
			h.discarded[name] = true
		}
		return c, nil
	}
	if !utf8.ValidString(rel) {
		return c, fmt.Errorf("the name %q is not UTF-8, which a proposal needs", rel)
	}
	if !laid {
		if before, err = h.originals.get(h.disk, rel); errors.Is(err, workspace.ErrFolder) {
			return c, fmt.Errorf("%s was a folder, which one proposal cannot turn into a file", rel)
		} else if err != nil {
			return c, h.unlessSameLink(rel, file, err)
		}
	}
	after, err := readContent(rel, file)
	if err != nil {
		return c, err
	}
	if !after.Binary() {
		after.Text = h.out.text(after.Text)
	}
	return workspace.Change{Path: rel, Before: before, After: after}, nil
}

// differs tells a change from a file that was only written again, as by sed -i.
func (h *harvester) differs(rel, file string) bool {
	before, err := h.originals.get(h.disk, rel)
	after, afterErr := readContent(rel, file)
	return err != nil || afterErr != nil || before != after
}

// unlessSameLink drops err for a link that the command only touched.
func (h *harvester) unlessSameLink(rel, file string, err error) error {
	was, _ := h.disk.Readlink(rel)
	if now, _ := os.Readlink(file); now != "" && h.out.text(now) == was {
		return nil
	}
	return err
}

// unwanted returns rel, or the outermost folder above it, if no proposal is
// meant to hold that. A file that the user or the draft edits is wanted even
// where it is ignored.
func (h *harvester) unwanted(rel string, edited bool) string {
	if slices.Contains(h.report.Hidden, rel) {
		return rel
	}
	if edited {
		return ""
	}
	for i, c := range rel {
		if dir := rel[:i]; c == '/' && (dependencies(path.Base(dir)) || h.ignorer.Ignored(dir, true)) {
			return dir + "/"
		}
	}
	if h.ignorer.Ignored(rel, false) || h.ws.SecretName(rel) {
		return rel
	}
	return ""
}

// readContent reads the file that holds rel in a view, if there is one.
func readContent(rel, file string) (workspace.Content, error) {
	if file == "" {
		return workspace.Content{}, nil
	}
	info, err := os.Lstat(file)
	switch {
	case err != nil:
		return workspace.Content{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		return workspace.Content{}, fmt.Errorf("%s %w", rel, errLink)
	case !info.Mode().IsRegular():
		return workspace.Content{}, fmt.Errorf("%s is not a regular file", rel)
	case info.Size() > workspace.MaxFileSize:
		return workspace.Content{}, fmt.Errorf("%s %w", rel, workspace.ErrTooLarge)
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%s was made unreadable", rel)
	}
	return workspace.NewContent(data, info.Mode()), err
}

// under reports whether the layer has an entry inside the folder dir.
func (l layer) under(dir string) bool {
	for rel := range l {
		if strings.HasPrefix(rel, dir+"/") {
			return true
		}
	}
	return false
}
