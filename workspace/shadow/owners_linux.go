package shadow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"pillion/workspace"
)

// surveyOwners looks for the files that an ordinary user's overlay cannot change.
// That takes a look at every file, so the folders that had none are kept in a
// ledger, and looked through again only once they have changed.
func (s *Shadow) surveyOwners(ctx context.Context) (findings, error) {
	name := sha256.Sum256(fmt.Append(nil, s.top, os.Geteuid(), os.Getegid()))
	dir := filepath.Join(s.cache, "owners", fmt.Sprintf("%x", name[:8]))
	file, began := filepath.Join(dir, "ledger-1"), time.Now()

	was, is := loadLedger(file), ledger{}
	survey := surveyor{ws: s.ws, top: s.top, visited: func(rel string, f *folder) {
		is[rel] = entry{}
		if len(f.foreign) == 0 {
			is[rel] = entry{Source: f.stamp}
		}
		for _, repository := range f.repositories {
			is[repository] = entry{}
		}
	}}
	known := func(rel string) *folder {
		f, _ := survey.folders.LoadOrStore(rel, &folder{stamp: was[rel].Source})
		return f.(*folder)
	}
	for rel := range was {
		parent := known(path.Dir(rel))
		if workspace.IsVersionControl(path.Base(rel)) {
			parent.repositories = append(parent.repositories, rel)
		} else if known(rel) != parent {
			parent.children = append(parent.children, rel)
		}
	}
	found, err := survey.run(ctx)
	if err == nil && !maps.Equal(was, is) {
		prune(filepath.Dir(dir), unusedAfter)
		if os.MkdirAll(dir, 0o700) == nil {
			_ = is.save(file, began) // without it, the next survey is only slower
		}
	}
	return found, err
}

// unmappable returns the names of what the user may change in dir but an overlay
// cannot. An ordinary user can map no ids but their own, and an overlay fails with
// EOVERFLOW to change a file if it, or a folder on the way to it, has others.
func unmappable(dir string, isTop bool, entries []fs.DirEntry) []string {
	uid, gid := uint32(os.Geteuid()), uint32(os.Getegid())
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var names []string
	check := func(name string) {
		var st unix.Stat_t
		foreign := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && (st.Uid != uid || st.Gid != gid)
		// Even a folder that is not writable may lead to files that are.
		if foreign && (name == "." || st.Uid == uid || unix.Faccessat(fd, name, unix.W_OK, 0) == nil) {
			names = append(names, name)
		}
	}
	if !isTop {
		check(".")
	}
	for _, e := range entries {
		if e.Type().IsRegular() {
			check(e.Name())
		}
	}
	return names
}
