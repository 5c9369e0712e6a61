package langserver

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// askPython pulls the errors of files, and names the changed ones that the server leaves out.
func askPython(ctx context.Context, s *server, files []string) (report, error) {
	r, err := pullOpened(ctx, s, files)
	if err != nil {
		return r, err
	}
	withErrors := r.filesWithErrors()
	for _, file := range files {
		if !s.tree.files[file].inMemory || slices.Contains(withErrors, file) {
			continue
		}
		checked, err := s.checksPython(ctx, file)
		if err != nil {
			return r, err
		}
		if !checked {
			r.skip(file, s.name+" leaves it out, by its defaults or the project's settings")
		}
	}
	return r, nil
}

// checksPython reports whether a server looks at an open file. For one that is excluded it answers
// as for a clean one, so it is shown the file with a syntax error at the end.
func (s *server) checksPython(ctx context.Context, file string) (bool, error) {
	if checked, known := s.checked[file]; known {
		return checked, nil
	}
	s.send(file, s.documents[file]+"\n\n)\n")
	defer s.open(file)
	found, err := s.pull(ctx, file)
	if err != nil {
		return false, err
	}
	s.checked[file] = len(found) > 0
	return s.checked[file], nil
}

// A Python server imports from the top of the project alone. What it cannot import has no type,
// so no call of it is wrong: it must be told where the packages of a monorepo or a src layout are.

// pythonPath returns the variable that lets a server in the place at root import the tree's packages, if it needs one.
func pythonPath(root string, t *tree, l *language, imports importIndex) []string {
	var folders []string
	for _, dir := range importRoots(t, l, imports) {
		folders = append(folders, filepath.Join(root, dir))
	}
	if len(folders) == 0 {
		return nil
	}
	folders = append(folders, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
	return []string{"PYTHONPATH=" + strings.Join(folders, string(filepath.ListSeparator))}
}

// importRoots returns the folders below the top from which modules are imported. It leaves out
// those that give one imported name to two modules, since a server would take the first for both.
func importRoots(t *tree, l *language, imports importIndex) []string {
	sources := t.sources(l)
	roots := map[string]bool{".": true}
	for _, file := range sources {
		roots[importRootOf(t, file)] = true
	}
	if len(roots) == 1 {
		return nil
	}
	owners := map[string][]string{} // the roots that have each module
	for _, file := range sources {
		dir := importRootOf(t, file)
		module := outermostModule(t, dir, file)
		if module != "setup" && !slices.Contains(owners[module], dir) { // what is imported as setup is a function
			owners[module] = append(owners[module], dir)
		}
	}
	maps.DeleteFunc(owners, func(_ string, dirs []string) bool { return len(dirs) == 1 })
	if len(owners) > 0 {
		importers := imports.importers(t, l, sources)
		for module, dirs := range owners {
			if len(importers[stem(module)]) > 0 {
				maps.DeleteFunc(roots, func(dir string, _ bool) bool { return slices.Contains(dirs, dir) })
			}
		}
	}
	delete(roots, ".")
	return slices.Sorted(maps.Keys(roots))
}

// importRootOf returns the nearest folder above a file that has a manifest, or else the top; or the src folder in that.
func importRootOf(t *tree, file string) string {
	folders := upwards(path.Dir(file))
	i := slices.IndexFunc(folders, func(dir string) bool { return dir == "." || t.lists(dir, "pyproject.toml") || t.lists(dir, "setup.py") })
	if i > 0 && path.Base(folders[i-1]) == "src" && !t.lists(folders[i-1], "__init__.py") {
		return folders[i-1]
	}
	return folders[i]
}

// outermostModule returns the path from root to the first package that holds a file, or else to the file's own module.
// The folders on the way are namespaces, which several roots can share.
func outermostModule(t *tree, root, file string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	for dir := path.Dir(file); dir != root; dir = path.Dir(dir) {
		if t.lists(dir, "__init__.py") {
			module = dir
		}
	}
	return strings.TrimPrefix(module, root+"/")
}

// hidesCallers returns a program's masks: an import that it cannot resolve may be of the changed file, or of a package around that.
func hidesCallers(unresolved func(finding) bool) func(finding, string) bool {
	return func(f finding, changed string) bool {
		name, _, _ := strings.Cut(moduleIn(f), ".")
		return unresolved(f) && slices.Contains(strings.Split(strings.TrimSuffix(changed, path.Ext(changed)), "/"), name)
	}
}
