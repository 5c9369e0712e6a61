package shadow

import (
	"path"
	"strings"
	"sync"

	"pillion/workspace"
)

// leftOut tells the paths of a repository that no proposal is meant to hold.
type leftOut struct {
	ws     *workspace.Workspace
	prefix string // from the repository's top to the root

	mu             sync.Mutex
	inside, around *workspace.Ignorer // for the workspace, and for the rest of the repository
}

func newLeftOut(s *Shadow) *leftOut {
	l := &leftOut{ws: s.ws, prefix: relative(s.top, s.ws.Root()), inside: s.ws.Ignorer()}
	l.around = l.inside
	if repository, err := workspace.Open(s.top, workspace.Options{}); err == nil && s.top != s.ws.Root() {
		l.around = repository.Ignorer()
	}
	return l
}

// name returns rel, or the outermost folder above it with a final slash, if that
// is ignored, secret or installed. Otherwise it is empty.
func (l *leftOut) name(rel string) string {
	for i, c := range rel {
		if c == '/' && l.folder(rel[:i]) {
			return rel[:i+1]
		}
	}
	if l.ignored(rel, false) || l.ws.SecretName(rel) {
		return rel
	}
	return ""
}

// folder reports whether a folder is ignored or holds installed packages.
func (l *leftOut) folder(rel string) bool {
	name := path.Base(rel)
	return name != ".." && (dependencies(name) || l.ignored(rel, true))
}

func (l *leftOut) tracksUnder(string) bool { return false }

func (l *leftOut) ignored(rel string, isDir bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.HasPrefix(rel, "../") {
		return l.around.Ignored(path.Join(l.prefix, rel), isDir)
	}
	return l.inside.Ignored(rel, isDir)
}
