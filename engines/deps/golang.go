package deps

import (
	"cmp"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

func parseGoMod(p *Project, _ string, data []byte) []Package {
	p.usesGo = true
	for _, variable := range []string{"GOPRIVATE", "GONOPROXY", "GONOSUMDB"} {
		p.privatePatterns = append(p.privatePatterns, strings.Split(goEnv(variable), ",")...)
	}
	p.privatePatterns = append(p.privatePatterns, ownerOf(modfile.ModulePath(data)))
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return nil // the patterns still hold: a broken go.mod may be what the error is about
	}
	var packages []Package
	for _, required := range file.Require {
		used := required.Mod
		for _, replace := range file.Replace {
			if replace.Old.Path == required.Mod.Path && (replace.Old.Version == "" || replace.Old.Version == required.Mod.Version) {
				used = replace.New
			}
		}
		if used.Version == "" { // a folder takes its place
			used.Path = required.Mod.Path
		}
		packages = append(packages, Package{Ecosystem: Go, Name: used.Path, Version: used.Version, Public: !p.isPrivatePath(used.Path)})
	}
	return packages
}

// ownerOf returns the part of a module's path that its owner's other modules
// share. Nothing says whether those are published, so they count as private.
func ownerOf(modulePath string) string {
	parts := strings.Split(modulePath, "/")
	if len(parts) > 1 && isForge(parts[0]) {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

func isForge(host string) bool {
	return slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht", "golang.org"}, host)
}

// isPrivatePath reports whether an import path or a scoped name matches a
// private pattern, or starts with the name of a company's own server.
func (p *Project) isPrivatePath(path string) bool {
	host, _, hasPath := strings.Cut(path, "/")
	labels := strings.Split(host, ".")
	ownServer := hasPath && len(labels) > 1 && !isForge(host) && slices.ContainsFunc(labels, func(label string) bool {
		return slices.Contains([]string{"git", "gitlab", "github", "gitea", "bitbucket", "corp", "internal", "intranet", "local", "lan"}, label)
	})
	return ownServer || module.MatchPrefixPatterns(strings.Join(p.privatePatterns, ","), path)
}

// goEnv returns one of the go command's settings, from the environment or from the file that "go env -w" writes.
func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	configDir, _ := os.UserConfigDir()
	for line := range strings.Lines(string(readFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env"))))) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			return value
		}
	}
	return ""
}

func goFolders(p Package) []string {
	path, pathErr := module.EscapePath(p.Name)
	version, versionErr := module.EscapeVersion(p.Version)
	if pathErr != nil || versionErr != nil {
		return nil
	}
	gopath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), build.Default.GOPATH), string(os.PathListSeparator))
	cache := cmp.Or(goEnv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	return within(cache, path+"@"+version)
}

// goStandardLibrary returns the source folder of the go command on PATH.
func goStandardLibrary() []string {
	program, err := exec.LookPath("go")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil
	}
	goroot := cmp.Or(goEnv("GOROOT"), filepath.Dir(filepath.Dir(program)))
	// Distributions link this folder to another place, and a home folder may have a bin/go and a src of its own.
	source, err := filepath.EvalSymlinks(filepath.Join(goroot, "src"))
	if err != nil || modfile.ModulePath(readFile(filepath.Join(source, "go.mod"))) != "std" {
		return nil
	}
	return []string{source}
}
