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

// Report says what became of a command's work. Paths are relative to the root,
// and a folder's ends with a slash.
type Report struct {
	// These five are set by Run.
	Exit
	Mechanism Mechanism
	Sealed    bool
	Offline   bool // the command could reach no other host
	Hidden    []string

	// Changed lists the files that were added to the draft.
	Changed []string
	// Discarded lists changes that no proposal is meant to hold: to ignored files,
	// secret ones and version control's own. A view names each once.
	Discarded []string
	// Lost has an error for each other change that could not be kept. The draft
	// has a note of each, but for those that Command.Rebase refused.
	Lost []error
	// Aside, if set, is a folder that holds the command's version of those files.
	Aside string
}

// touches is what commands may have changed in a view.
type touches struct {
	// present tells for each path, from the workspace's root, whether the view still has it.
	present map[string]bool
	// store is the folder that holds those which are present, and prefix the way from it to the root.
	store, prefix string
	// elsewhere lists the view's other writable folders, which end with it.
	elsewhere []string
	// strays are changes outside the workspace that are not among the paths.
	strays []error
}

// Harvest adds to d what commands have changed since the last Sync or Harvest.
// What cannot be kept is undone by the next Sync.
func (s *View) Harvest(d *workspace.Draft) (Report, error) { return s.harvest(d, nil) }

func (s *View) harvest(d *workspace.Draft, rebase func(workspace.Change) (workspace.Change, error)) (Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, err := s.newHarvester()
	if err != nil {
		return Report{}, err
	}
	defer h.close()
	h.draft = d
	h.followIgnoreFiles()
	if err := h.readChanges(); err != nil {
		h.spoilAll()
		d.NoteMissing(err.Error())
		return Report{}, err
	}
	if !s.options.User {
		h.dropLeaks()
	}
	h.completeMoves()
	if rebase != nil {
		h.rebase(rebase)
	}
	h.absorb()
	slices.Sort(h.report.Discarded)
	return h.report, nil
}

// Discard has the next Sync undo what commands have changed, but for ignored files.
func (s *View) Discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mechanism == Mirror { // its sync finds them by itself
		return
	}
	if h, err := s.newHarvester(); err == nil {
		defer h.close()
		h.spoilAll()
	}
}

// harvester is one call of Harvest.
type harvester struct {
	*View
	touches
	draft         *workspace.Draft
	disk, files   *os.Root // the workspace and the store
	leftOut       *leftOut // by the view's ignore files
	leftOutOnDisk *leftOut // by those on disk
	out           relocation
	skipped       []string // folders of the view that were not looked into

	changes []workspace.Change
	dropped []string // the touched paths that are not among the changes
	report  Report
}

func (s *View) newHarvester() (h *harvester, err error) {
	if s.closed {
		return nil, ErrClosed
	}
	h = &harvester{View: s, leftOutOnDisk: newLeftOut(s.shadow), out: relocation{s.backend.root(), s.ws.Root()}}
	h.leftOut = s.leftOutInView()
	h.touches, err = s.backend.touched(h.skip)
	if err != nil {
		return nil, fmt.Errorf("reading what the command changed: %w", err)
	}
	h.disk, err = os.OpenRoot(s.ws.Root())
	if err != nil {
		return nil, err
	}
	// A command may leave a link where a folder was, and nothing outside must be read through it.
	h.files, err = os.OpenRoot(h.store)
	if err != nil {
		h.disk.Close()
		return nil, err
	}
	return h, nil
}

func (h *harvester) close() {
	h.disk.Close()
	h.files.Close()
}

// followIgnoreFiles takes in the .gitignore files that commands have just changed.
func (h *harvester) followIgnoreFiles() {
	texts := h.layer.ignoreFiles()
	for rel := range h.present {
		if !isIgnoreFile(rel) {
			continue
		}
		if content, err := h.read(rel); err == nil {
			texts[rel] = content.Text
		}
	}
	h.leftOut.setRules(texts)
}

// skip passes over build caches, and over ignored folders that have been named before.
func (h *harvester) skip(rel, dir string) bool {
	uninteresting := h.reported[rel+"/"] && h.leftOut.folder(rel) || h.leftOut.cache(rel, dir)
	if !uninteresting || h.layer.editsUnder(rel) {
		return false
	}
	h.leftOut.mu.Lock()
	defer h.leftOut.mu.Unlock()
	h.skipped = append(h.skipped, rel)
	return true
}

// spoilAll marks every touched path that is not ignored.
func (h *harvester) spoilAll() {
	for rel := range h.present {
		before, held := h.backend.holds(rel)
		if !held && h.leftOut.name(rel) != "" {
			continue
		}
		if after, err := h.read(rel); !held || err != nil || after != before {
			h.spoiled[rel] = true
		}
	}
}

// readChanges sorts the touched paths into changes and dropped ones.
func (h *harvester) readChanges() error {
	for _, stray := range h.strays {
		h.lose("", stray)
	}
	size, written, deleted := 0, 0, 0
	for _, rel := range slices.Sorted(maps.Keys(h.present)) {
		c, err := h.change(rel)
		if err != nil {
			h.lose(rel, err)
		}
		if err != nil || c.Before == c.After {
			continue
		}
		h.changes = append(h.changes, c)
		size += len(c.Before.Text) + len(c.After.Text)
		if c.After.Exists {
			written++
		} else {
			deleted++ // perhaps half of a move, which counts as one file
		}
		if max(written, deleted) > workspace.MaxDraftFiles || size > workspace.MaxDraftSize {
			return fmt.Errorf("none of the command's changes were kept: one proposal holds at most %d files and %d MiB; make the change in parts",
				workspace.MaxDraftFiles, workspace.MaxDraftSize>>20)
		}
	}
	return nil
}

// change returns what became of rel. It is the zero Change for one that is discarded.
func (h *harvester) change(rel string) (c workspace.Change, err error) {
	before, held := h.backend.holds(rel)
	if held && !before.Exists && !h.present[rel] {
		return c, nil
	}
	if slices.Contains(h.secrets.shown, rel) && h.differs(rel) { // git tracks it, so it is part of the change
		return c, fmt.Errorf("%s %w", rel, workspace.ErrSecret)
	}
	if name := h.unwanted(rel); name != "" {
		h.discard(rel, name)
		return c, nil
	}
	after, err := h.read(rel)
	if strings.HasPrefix(rel, "../") {
		was, _ := os.ReadFile(filepath.Join(h.ws.Root(), rel))
		if err == nil && after.Exists && string(after.Bytes()) == string(was) {
			return c, nil
		}
		return c, fmt.Errorf("%s %w", rel, workspace.ErrOutside)
	}
	if !utf8.ValidString(rel) {
		return c, fmt.Errorf("the name %q is not UTF-8, which a proposal needs", rel)
	}
	if !held {
		var beforeErr error
		before, beforeErr = h.originals.get(h.disk, rel)
		if errors.Is(beforeErr, workspace.ErrFolder) {
			return c, fmt.Errorf("%s was a folder, which one proposal cannot turn into a file", rel)
		}
		if beforeErr != nil {
			return c, h.unlessSameLink(rel, beforeErr)
		}
	}
	return workspace.Change{Path: rel, Before: before, After: after}, err
}

// unwanted returns rel, or the outermost folder above it, if no proposal is
// meant to hold that. A file that the user or the draft edits is wanted even
// where it is ignored, and so is one on disk that only the draft's rules ignore.
func (h *harvester) unwanted(rel string) string {
	if slices.Contains(h.secrets.hidden, rel) || slices.Contains(h.secrets.shown, rel) {
		return rel
	}
	if h.layer[rel].Exists {
		return ""
	}
	name := h.leftOut.name(rel)
	if name != "" && h.leftOutOnDisk.name(rel) == "" && exists(filepath.Join(h.ws.Root(), rel)) {
		return ""
	}
	return name
}

// discard reports a change under the name that unwanted gave it.
func (h *harvester) discard(rel, name string) {
	h.dropped = append(h.dropped, rel)
	if h.ws.SecretName(rel) && name == rel {
		h.spoiled[rel] = true
	}
	// git rewrites its index even to read, and sed -i writes a file that it leaves the same.
	if h.reported[name] || rel == ".git/index" || !h.differs(rel) {
		return
	}
	h.reported[name] = true
	h.report.Discarded = append(h.report.Discarded, name)
}

func (h *harvester) differs(rel string) bool {
	before, held := h.backend.holds(rel)
	var err error
	if !held {
		before, err = h.originals.get(h.disk, rel)
	}
	after, afterErr := h.read(rel)
	return err != nil || afterErr != nil || before != after
}

// unlessSameLink drops err for a link that the command only touched.
func (h *harvester) unlessSameLink(rel string, err error) error {
	was, _ := h.disk.Readlink(rel)
	now, _ := h.files.Readlink(path.Join(h.prefix, rel))
	if now != "" && h.out.text(now) == was {
		return nil
	}
	return err
}

// read returns what the view has at a touched path.
func (h *harvester) read(rel string) (workspace.Content, error) {
	if !h.present[rel] {
		return workspace.Content{}, nil
	}
	name := path.Join(h.prefix, rel)
	info, err := h.files.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a running process has just removed it
		return workspace.Content{}, nil
	case err != nil:
		return workspace.Content{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		return workspace.Content{}, fmt.Errorf("%s %w", rel, errLink)
	case !info.Mode().IsRegular():
		return workspace.Content{}, fmt.Errorf("%s is not a regular file", rel)
	case info.Size() > workspace.MaxFileSize:
		return workspace.Content{}, fmt.Errorf("%s %w", rel, workspace.ErrTooLarge)
	}
	content, err := workspace.ReadDisk(h.files, name)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%s was made unreadable", rel)
	}
	if !content.Binary() {
		content.Text = h.out.text(content.Text)
	}
	return content, err
}

// dropLeaks loses the changes that would put a secret where a model can read it.
func (h *harvester) dropLeaks() {
	if len(h.changes) == 0 {
		return
	}
	for _, rel := range newRedactor(h.ws, h.secrets, h.scrub).leaks(h.changes) {
		h.withdraw(rel, fmt.Errorf("%s would gain a value that is withheld as secret", rel))
	}
}

// withdraw takes a change back out, and loses it.
func (h *harvester) withdraw(rel string, why error) {
	h.changes = slices.DeleteFunc(h.changes, func(c workspace.Change) bool { return c.Path == rel })
	h.lose(rel, why)
}

// rebase passes each change through the command's Rebase.
func (h *harvester) rebase(rebase func(workspace.Change) (workspace.Change, error)) {
	var kept []workspace.Change
	for _, c := range h.changes {
		rebased, err := rebase(c)
		if err != nil || rebased != c {
			h.spoiled[c.Path] = true
		}
		if err != nil {
			h.report.Lost = append(h.report.Lost, err)
		} else {
			kept = append(kept, rebased)
		}
	}
	h.changes = kept
}

// absorb adds the changes to the draft. One that no proposal can hold does not take the others with it.
func (h *harvester) absorb() {
	if h.draft.Absorb(h.changes) == nil {
		h.absorbed(h.changes)
		return
	}
	for _, group := range groupMoves(h.changes) {
		err := h.draft.Absorb(group)
		if err == nil {
			h.absorbed(group)
			continue
		}
		h.lose(group[0].Path, err)
		for _, other := range group[1:] {
			h.lose(other.Path, halfAMove(other.Path, group[0].Path))
		}
	}
	slices.Sort(h.report.Changed)
}

func (h *harvester) absorbed(changes []workspace.Change) {
	for _, c := range changes {
		h.backend.harvested(c.Path, c.After)
		h.layer[c.Path] = c.After
		h.report.Changed = append(h.report.Changed, c.Path)
	}
}

// lose reports a change that cannot be proposed.
func (h *harvester) lose(rel string, why error) {
	h.report.Lost = append(h.report.Lost, why)
	h.draft.NoteMissing(why.Error())
	if rel == "" {
		return
	}
	h.spoiled[rel] = true
	h.dropped = append(h.dropped, rel)
	if h.options.User && h.present[rel] {
		h.setAside(rel)
	}
}

// setAside keeps the command's version of a file, since the work of a user's command may have taken long.
func (h *harvester) setAside(rel string) {
	name := path.Join(h.prefix, rel)
	info, err := h.files.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	dir := h.report.Aside
	if dir == "" {
		parent := filepath.Join(h.shadow.cache, asideFolder)
		prune(parent, unusedAfter)
		dir = filepath.Join(parent, rand.Text()[:8])
	}
	file, target := filepath.Join(h.store, name), filepath.Join(dir, strings.ReplaceAll(rel, "../", ""))
	if os.MkdirAll(filepath.Dir(target), 0o700) != nil {
		return
	}
	if os.Link(file, target) == nil || copyFile(file, target, info.Mode()) == nil {
		h.report.Aside = dir
	}
}

// editsUnder reports whether the layer has a file inside the folder dir.
func (l layer) editsUnder(dir string) bool {
	for rel, content := range l {
		if content.Exists && strings.HasPrefix(rel, dir+"/") {
			return true
		}
	}
	return false
}
