package deps

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pillion/workspace"
)

// Many lockfiles do not say where a package came from. The package manager's settings then do.

// npmRegistries has the registry of each scope, and under "" the default one.
type npmRegistries map[string]string

// unknownRegistry stands for a server that is not the public one.
const unknownRegistry = "private"

// readRegistries reads the user's and the project's settings, and notes the scopes that are private.
func (p *Project) readRegistries(dir string) npmRegistries {
	folders := append([]string{workspace.ExpandHome("~")}, p.foldersDownTo(dir)...)
	registries := npmRegistries{}
	registries.readNpmrc(cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), os.Getenv("npm_config_userconfig")))
	for _, folder := range folders {
		registries.readNpmrc(filepath.Join(folder, ".npmrc"))
	}
	for scope, registry := range registries {
		if scope != "" && !isPublicNPM(registry) {
			p.privatePatterns = append(p.privatePatterns, scope)
		}
	}
	registries[""] = cmp.Or(os.Getenv("NPM_CONFIG_REGISTRY"), os.Getenv("npm_config_registry"), registries[""])
	// Yarn's own file names a server only where it is not the public one.
	for _, folder := range folders {
		if strings.Contains(string(readFile(filepath.Join(folder, ".yarnrc.yml"))), "npmRegistryServer") {
			registries[""] = unknownRegistry
		}
	}
	return registries
}

func (r npmRegistries) readNpmrc(path string) {
	for line := range strings.Lines(string(readFile(path))) {
		key, value, _ := strings.Cut(line, "=")
		scope, isRegistry := strings.CutSuffix(strings.TrimSpace(key), "registry")
		if isRegistry && (scope == "" || scope[0] == '@') {
			r[strings.TrimSuffix(scope, ":")] = strings.Trim(value, "\"' \r\n")
		}
	}
}

// foldersDownTo lists the folders from the top of the repository to dir.
func (p *Project) foldersDownTo(dir string) []string {
	folders := []string{dir}
	for dir != p.top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

// pipHasOwnIndex reports whether pip's settings, or uv's, name an index other than PyPI.
func pipHasOwnIndex(dir string) bool {
	var indexes []string
	for _, variable := range []string{
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
	} {
		indexes = append(indexes, strings.Fields(os.Getenv(variable))...)
	}
	for _, file := range pipSettingsFiles(dir) {
		for line := range strings.Lines(string(readFile(file))) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			key = strings.ReplaceAll(strings.TrimSpace(key), "_", "-")
			if key == "index-url" || key == "extra-index-url" {
				indexes = append(indexes, strings.TrimSpace(value)) // empty where a list follows, which is not PyPI alone
			}
		}
	}
	return slices.ContainsFunc(indexes, func(index string) bool { return !isPyPI(index) })
}

func pipSettingsFiles(dir string) []string {
	name := "pip.conf"
	if runtime.GOOS == "windows" {
		name = "pip.ini"
	}
	if os.Getenv("PIP_CONFIG_FILE") == os.DevNull { // pip then reads no file
		return nil
	}
	configDir, _ := os.UserConfigDir()
	files := []string{os.Getenv("PIP_CONFIG_FILE")}
	for _, folder := range []string{
		"/etc", filepath.Join(configDir, "pip"), workspace.ExpandHome("~/.config/pip"), workspace.ExpandHome("~/.pip"),
		filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"), os.Getenv("VIRTUAL_ENV"),
	} {
		if folder != "" {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}

// pdmHasOwnIndex reports whether a project's settings for PDM name an index other than PyPI.
func pdmHasOwnIndex(dir string) bool {
	type source struct{ URL string }
	var project struct {
		Tool struct{ PDM struct{ Source []source } }
	}
	_ = toml.Unmarshal(readFile(filepath.Join(dir, "pyproject.toml")), &project)
	return slices.ContainsFunc(project.Tool.PDM.Source, func(s source) bool { return !isPyPI(s.URL) })
}
