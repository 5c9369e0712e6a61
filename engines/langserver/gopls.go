package langserver

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// askGopls uses a command that returns after gopls has pushed the errors of the whole workspace.
func askGopls(ctx context.Context, s *server, files []string) (report, error) {
	var r report
	var uris []string
	files = goFilesFor(s, files)
	for file := range s.documents {
		if !slices.Contains(files, file) {
			s.close(file)
		}
	}
	for _, file := range files {
		built, err := s.findGoPackage(ctx, file)
		if err != nil {
			return r, err
		}
		if !built {
			r.skip(file, "gopls finds no package for it: a build tag or its folder's name excludes it, or its module does not load")
			continue
		}
		uris = append(uris, s.uri(file))
	}
	if len(uris) == 0 {
		return r, nil
	}
	// gopls checks only the builds that these files are in. It always has that of the root too, whose
	// last errors would otherwise stand. Any name leads to it, and the file need not exist.
	uris = append(uris, s.uri("root-build.go"))
	command := object{"command": "gopls.diagnose_files", "arguments": []object{{"Files": uris}}}
	if err := s.call(ctx, protocol.MethodWorkspaceExecuteCommand, command, nil); err != nil {
		return r, err
	}
	r.topLevel = len(s.documents) == 0
	pushed := s.pushes()
	for _, file := range slices.Sorted(maps.Keys(pushed)) {
		untidy := func(d diagnostic) bool { return d.Source == "go mod tidy" } // advice, which the compiler does not need
		r.findings = append(r.findings, s.errorsOf(file, slices.DeleteFunc(slices.Clone(pushed[file].Diagnostics), untidy))...)
	}
	// If a file changes while gopls loads it, gopls can keep its old imports for good.
	r.outdated = slices.ContainsFunc(r.findings, func(f finding) bool { return strings.Contains(f.message, "missing metadata for import") })
	return r, nil
}

// goFilesFor replaces go.mod, and files that are gone, by the nearest Go file that there is.
func goFilesFor(s *server, files []string) []string {
	var found []string
	for _, file := range files {
		if s.language.isSource(file) && s.tree.has(file) {
			found = append(found, file)
			continue
		}
		sources := slices.DeleteFunc(s.tree.sources(s.language), isOutsideGoBuild)
		for _, dir := range upwards(path.Dir(file)) {
			if i := slices.IndexFunc(sources, func(other string) bool { return dir == "." || strings.HasPrefix(other, dir+"/") }); i >= 0 {
				found = append(found, sources[i])
				break
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// isOutsideGoBuild reports whether ./... passes over a file because of its path.
func isOutsideGoBuild(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	})
}

// findGoPackage reports whether gopls checks a file. It opens the file only if it must: that
// makes gopls load another module or another system's build, but also run its slow analyzers.
func (s *server) findGoPackage(ctx context.Context, file string) (bool, error) {
	if isOutsideGoBuild(file) {
		return false, nil
	}
	if modules := s.tree.above(path.Dir(file), "go.mod"); len(modules) == 0 || modules[0] != "." {
		s.open(file)
	}
	for {
		// This is the cheapest request that fails for a file in no package.
		command := object{"command": "gopls.list_imports", "arguments": []object{{"URI": s.uri(file)}}}
		err := s.call(ctx, protocol.MethodWorkspaceExecuteCommand, command, nil)
		if _, refused := errors.AsType[*jsonrpc2.Error](err); !refused {
			return err == nil, err
		}
		if _, isOpen := s.documents[file]; isOpen {
			s.close(file)
			return false, nil
		}
		s.open(file)
	}
}
