package deps

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"pillion/workspace"
)

// parseCargoLock returns first the versions that the project's own crates depend on.
func parseCargoLock(_ *Project, _ string, data []byte) []Package {
	var lock struct {
		Package []struct {
			Name, Version, Source string
			Dependencies          []string // "name", or "name version" where there are several
		}
	}
	_ = toml.Unmarshal(data, &lock)
	isDirect := map[string]bool{}
	for _, e := range lock.Package {
		for _, dependency := range e.Dependencies {
			isDirect[dependency] = isDirect[dependency] || e.Source == ""
		}
	}
	var direct, others []Package
	for _, e := range lock.Package {
		public := e.Source == "registry+https://github.com/rust-lang/crates.io-index" || e.Source == "sparse+https://index.crates.io/"
		pkg := Package{Ecosystem: Cargo, Name: e.Name, Version: e.Version, Public: public}
		if isDirect[pkg.String()] {
			direct = append(direct, pkg)
		} else {
			others = append(others, pkg)
		}
	}
	return append(direct, others...)
}

func cargoFolders(p Package) []string {
	home := cmp.Or(os.Getenv("CARGO_HOME"), workspace.ExpandHome("~/.cargo"))
	var folders []string
	for _, registry := range entriesOf(filepath.Join(home, "registry", "src"), "") {
		folders = append(folders, within(registry, p.Name+"-"+p.Version)...)
	}
	return folders
}
