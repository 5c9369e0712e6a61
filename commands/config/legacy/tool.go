// Package legacy reads the settings of Mods, ModSearch and ModLens, whose work
// pillion does, and imports them. Nothing here serves pillion's own settings.
package legacy

import (
	"os"
	"path/filepath"
	"strings"

	"pillion/commands/config"
)

// A Tool is one of the programs whose settings pillion reads. The zero value is
// pillion itself.
type Tool string

// The tools, by the name of their command.
const (
	Mods      Tool = "mods"
	ModSearch Tool = "modsearch"
	ModLens   Tool = "modlens"
)

// Tools lists them.
var Tools = []Tool{Mods, ModSearch, ModLens}

// File returns the path of the tool's own settings file, or "" if it has none.
func (t Tool) File() string {
	home, _ := os.UserHomeDir()
	var places []string
	switch t {
	case Mods:
		configHome := os.Getenv("XDG_CONFIG_HOME")
		if !filepath.IsAbs(configHome) {
			configHome = filepath.Join(home, ".config") // on every system
		}
		places = []string{filepath.Join(config.ExecutableDir(), "mods.yml"), filepath.Join(configHome, "mods", "mods.yml")}
	case ModSearch, ModLens:
		places = []string{filepath.Join(home, "."+string(t), "config.json")}
	}
	for _, path := range places {
		// A relative path would be looked for in the workspace.
		if filepath.IsAbs(path) && exists(path) {
			return path
		}
	}
	return ""
}

// Unimported returns the tools' settings files, as long as pillion has none.
func Unimported() (files []string) {
	for _, tool := range Tools {
		if file := tool.File(); file != "" && !exists(config.Dirs().Config) {
			files = append(files, file)
		}
	}
	return files
}

// LoadAs is config.Load for a pillion that was started under a tool's name.
// While pillion has no settings file, it reads that tool's.
func LoadAs(tool Tool, root string) (*config.Config, error) {
	return config.LoadOr(root, tool.settings)
}

// ParseKey is config.ParseKey for a name as the tool understands it.
func ParseKey(name string, tool Tool) (config.Key, error) {
	first, _, _ := strings.Cut(name, ".")
	if tool == ModSearch && (first == "provider" || first == "providers") {
		name = strings.Replace(name, "provider", "engine", 1) // its older layout
	}
	return config.ParseKey(name, tool.area())
}

// area returns the section of pillion's settings that holds all of the tool's.
func (t Tool) area() config.Area {
	switch t {
	case ModSearch:
		return config.SearchArea
	case ModLens:
		return config.VisionArea
	}
	return config.AnyArea
}

func (t Tool) settings() config.ForeignFile {
	file := config.ForeignFile{Path: t.File()}
	if t.area() != config.AnyArea {
		file.Translate = t.translate
	}
	return file
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
