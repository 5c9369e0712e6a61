package shadow

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// A move is a deletion and a creation. Proposing the deletion alone would lose the
// file, so where a harvest has dropped one half, it takes both or neither.

// arrival is a file that a command made, and that is not among the changes.
type arrival struct {
	name string // for the user
	file string // where it is stored
	size int64
	rel  string // its path, if it lies in the workspace
}

// completeMoves finds the other halves of moves among the dropped files.
func (h *harvester) completeMoves() {
	h.completeMovesOutOfIgnored()
	deleted := slices.DeleteFunc(slices.Clone(h.changes), func(c workspace.Change) bool { return c.After.Exists })
	written := map[string]bool{}
	for _, c := range h.changes {
		written[c.After.Text] = c.After.Exists
	}
	deleted = slices.DeleteFunc(deleted, func(c workspace.Change) bool { return c.Before.Text != "" && written[c.Before.Text] })
	if len(deleted) == 0 {
		return
	}
	bySize, byName := h.arrivals()
	archive := firstArchive(byName)
	for _, c := range deleted {
		data := c.Before.Bytes()
		same := slices.IndexFunc(bySize[int64(len(data))], func(a arrival) bool { return a.holds(data, path.Base(c.Path)) })
		if same >= 0 {
			h.completeMove(c, bySize[int64(len(data))][same])
			bySize[int64(len(data))] = slices.Delete(bySize[int64(len(data))], same, same+1)
		} else if changedOnTheWay, ok := byName[path.Base(c.Path)]; ok {
			h.withdraw(c.Path, halfAMove(c.Path, changedOnTheWay.name))
		} else if archive != "" {
			h.withdraw(c.Path, fmt.Errorf("%s stays where it is, because it may have gone into %s, which cannot be proposed", c.Path, archive))
		}
	}
}

// firstArchive returns the name of an arrival that could hold any file, or "".
func firstArchive(byName map[string]arrival) string {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		isTar := strings.HasSuffix(name, ".tar") // also of x.tar.gz, which is listed without its ending
		if isTar || slices.Contains([]string{".tgz", ".zip", ".7z"}, path.Ext(name)) {
			return byName[name].name
		}
	}
	return ""
}

// completeMove proposes the arrival too if it is merely ignored, and otherwise withdraws the deletion.
func (h *harvester) completeMove(deletion workspace.Change, to arrival) {
	if to.rel == "" || !h.merelyIgnored(to.rel) || exists(filepath.Join(h.ws.Root(), to.rel)) {
		h.withdraw(deletion.Path, halfAMove(deletion.Path, to.name))
		return
	}
	h.changes = append(h.changes, workspace.Change{Path: to.rel, After: deletion.Before})
	h.undiscard(to.rel)
}

// completeMovesOutOfIgnored adds the deletion of an ignored file whose content has become a new file.
func (h *harvester) completeMovesOutOfIgnored() {
	created := map[string]bool{}
	for _, c := range h.changes {
		if !c.Before.Exists && c.After.Text != "" {
			created[c.After.Text] = true
		}
	}
	if len(created) == 0 {
		return
	}
	for _, rel := range slices.Clone(h.dropped) {
		if h.present[rel] || !h.merelyIgnored(rel) {
			continue
		}
		if before, err := h.originals.get(h.disk, rel); err == nil && created[before.Text] {
			delete(created, before.Text)
			h.changes = append(h.changes, workspace.Change{Path: rel, Before: before})
			h.undiscard(rel)
		}
	}
}

// merelyIgnored reports whether a dropped path could be proposed, but for being ignored.
func (h *harvester) merelyIgnored(rel string) bool {
	special := func(name string) bool { return name == ".." || dependencies(name) || workspace.IsVersionControl(name) }
	return !h.spoiled[rel] && !h.ws.SecretName(rel) && !slices.ContainsFunc(strings.Split(rel, "/"), special)
}

// undiscard takes a path out of the report again, unless others were discarded under its name.
func (h *harvester) undiscard(rel string) {
	h.dropped = slices.DeleteFunc(h.dropped, func(other string) bool { return other == rel })
	name := h.leftOut.name(rel)
	if name != rel && slices.ContainsFunc(h.dropped, func(other string) bool { return strings.HasPrefix(other, name) }) {
		return
	}
	delete(h.reported, name)
	h.report.Discarded = slices.DeleteFunc(h.report.Discarded, func(other string) bool { return other == name })
}

// arrivals returns the files that may be the other half of a move. Outside folders
// of tools, each is also listed under its name, and under that without an ending such as .gz.
func (h *harvester) arrivals() (bySize map[int64][]arrival, byName map[string]arrival) {
	bySize, byName = map[int64][]arrival{}, map[string]arrival{}
	since := h.originals.lastSync().Add(-clockTick).UnixNano()
	add := func(a arrival, named bool) {
		info, err := os.Lstat(a.file)
		if err != nil || !info.Mode().IsRegular() || stampOf(info).Changed < since {
			return
		}
		a.size = info.Size()
		bySize[a.size] = append(bySize[a.size], a)
		if name := path.Base(a.name); named && !slices.ContainsFunc(strings.Split(a.name, "/"), toolFolder) {
			byName[name] = a
			byName[strings.TrimSuffix(name, path.Ext(name))] = a
		}
	}
	stored := func(rel string) string { return filepath.Join(h.store, h.prefix, rel) }
	for _, rel := range h.dropped {
		add(arrival{name: rel, rel: rel, file: stored(rel)}, !compiled(rel))
	}
	for _, dir := range h.skipped {
		cache := h.leftOut.cache(dir, stored(dir))
		eachFile(stored(dir), func(inner string) {
			a := arrival{name: dir + "/" + inner, file: stored(dir + "/" + inner)}
			if !cache {
				a.rel = a.name
			}
			add(a, !cache && !compiled(inner))
		})
	}
	for _, dir := range h.elsewhere {
		eachFile(dir, func(inner string) {
			add(arrival{name: path.Base(inner) + " outside the workspace", file: filepath.Join(dir, inner)}, false)
		})
	}
	return bySize, byName
}

func toolFolder(name string) bool { return dependencies(name) || workspace.IsVersionControl(name) }

// compiled reports whether a file is named as compilers name what they make of a source.
func compiled(rel string) bool {
	return slices.Contains([]string{".o", ".obj", ".d", ".map"}, path.Ext(rel))
}

// holds reports whether the arrival is a file with this content. An empty one must have the name too.
func (a arrival) holds(data []byte, name string) bool {
	if len(data) == 0 {
		return a.rel != "" && path.Base(a.rel) == name
	}
	stored, err := os.ReadFile(a.file)
	return err == nil && string(stored) == string(data)
}

// eachFile calls visit with the path from dir of each regular file below it.
func eachFile(dir string, visit func(rel string)) {
	_ = filepath.WalkDir(dir, func(file string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			visit(relative(dir, file))
		}
		return nil
	})
}

func halfAMove(from, to string) error {
	return fmt.Errorf("%s stays where it is, because its move to %s cannot be proposed", from, to)
}

// groupMoves returns the changes one by one, but each new file together with a deletion of the same content or name.
func groupMoves(changes []workspace.Change) [][]workspace.Change {
	var groups [][]workspace.Change
	byText, byName := map[string]int{}, map[string]int{}
	for _, c := range changes {
		if !c.After.Exists {
			continue
		}
		if !c.Before.Exists {
			byText[c.After.Text], byName[path.Base(c.Path)] = len(groups), len(groups)
		}
		groups = append(groups, []workspace.Change{c})
	}
	for _, c := range changes {
		if c.After.Exists {
			continue
		}
		i, moved := byText[c.Before.Text]
		if !moved {
			i, moved = byName[path.Base(c.Path)]
		}
		if moved {
			groups[i] = append(groups[i], c)
		} else {
			groups = append(groups, []workspace.Change{c})
		}
	}
	return groups
}
