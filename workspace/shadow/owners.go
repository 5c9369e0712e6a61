package shadow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"
)

// surveyOwners looks for a file that an ordinary user's overlay cannot change.
// That takes a look at every file, so the folders that had none are kept in a
// ledger, and looked through again only once they have changed.
func (s *Shadow) surveyOwners(ctx context.Context) (findings, error) {
	name := sha256.Sum256(fmt.Append(nil, s.ws.Root(), os.Geteuid(), os.Getegid()))
	dir := filepath.Join(s.cache, "owners", fmt.Sprintf("%x", name[:8]))
	file, began := filepath.Join(dir, "ledger-1"), time.Now()

	was, is := loadLedger(file), ledger{}
	survey := surveyor{ws: s.ws, visited: func(rel string, f *folder) {
		if is[rel] = (entry{}); f.foreign == "" {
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
		if parent := known(path.Dir(rel)); versionControl(path.Base(rel)) {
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
