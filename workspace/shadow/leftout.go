package shadow

import (
	"path"
	"path/filepath"
	"strings"
	"sync"

	"pillion/workspace"
	"pillion/workspace/ignore"
)

// leftOut tells the paths of a repository that no proposal is meant to hold.
type leftOut struct {
	ws     *workspace.Workspace
	top    string
	prefix string // from there to the root

	mu             sync.Mutex
	inside, around *workspace.Ignorer // for the workspace, and for the rest of the repository
	repository     *ignore.Scope
}

func newLeftOut(s *Shadow) *leftOut {
	l := &leftOut{ws: s.ws, top: s.top, prefix: relative(s.top, s.ws.Root()), inside: s.ws.Ignorer()}
	l.around = l.inside
	if l.prefix == "." {
		return l
	}
	if repository, err := workspace.Open(s.top, workspace.Options{}); err == nil {
		l.around = repository.Ignorer()
	}
	return l
}

// leftOutInView is newLeftOut by the view's .gitignore files, which a draft may have changed.
func (s *View) leftOutInView() *leftOut {
	l := newLeftOut(s.shadow)
	l.setRules(s.layer.ignoreFiles())
	return l
}

// setRules has l go by these .gitignore files, as it would once they are accepted.
func (l *leftOut) setRules(texts map[string]string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inside = l.ws.IgnorerWith(texts)
}

// ignoreFiles returns the text of each .gitignore file in the layer.
func (l layer) ignoreFiles() map[string]string {
	texts := map[string]string{}
	for rel, content := range l {
		if isIgnoreFile(rel) {
			texts[rel] = content.Text
		}
	}
	return texts
}

func isIgnoreFile(rel string) bool {
	return path.Base(rel) == ".gitignore" && !strings.HasPrefix(rel, "../")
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
	return name != ".." && (dependencies(name) && !l.tracked(rel) || l.ignored(rel, true))
}

// cache reports whether dir, which holds the folder rel, is a build cache or a Python
// environment of any name, with no file that git tracks.
func (l *leftOut) cache(rel, dir string) bool {
	otherEnvironment := !dependencies(path.Base(rel)) && exists(filepath.Join(dir, "pyvenv.cfg"))
	return (otherEnvironment || buildCache(dir)) && !l.tracked(rel)
}

// tracked reports whether git tracks a file in the folder rel.
func (l *leftOut) tracked(rel string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.repository == nil {
		l.repository = ignore.At(l.top, l.top, nil)
	}
	return l.repository.Tracks(filepath.Join(l.ws.Root(), rel))
}

func (l *leftOut) ignored(rel string, isDir bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.HasPrefix(rel, "../") {
		return l.around.Ignored(path.Join(l.prefix, rel), isDir)
	}
	return l.inside.Ignored(rel, isDir)
}
