package deps

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"pillion/workspace"
)

func parseCargoLock(_ *Project, _ string, data []byte) []Package {
	var lock struct {
		Package []struct{ Name, Version, Source string }
	}
	_ = toml.Unmarshal(data, &lock)
	var packages []Package
	for _, e := range lock.Package {
		public := e.Source == "registry+https://github.com/rust-lang/crates.io-index" || e.Source == "sparse+https://index.crates.io/"
		packages = append(packages, Package{Ecosystem: Cargo, Name: e.Name, Version: e.Version, Public: public})
	}
	return packages
}

func cargoFolders(p Package) []string {
	home := cmp.Or(os.Getenv("CARGO_HOME"), workspace.ExpandHome("~/.cargo"))
	var folders []string
	for _, registry := range entriesOf(filepath.Join(home, "registry", "src"), "") {
		folders = append(folders, within(registry, p.Name+"-"+p.Version)...)
	}
	return folders
}
