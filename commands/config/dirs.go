package config

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	"github.com/adrg/xdg"
)

const (
	fileName = "config.yml"
	// ProjectFile is the name of the settings file in a workspace's root.
	ProjectFile = ".pillion.yml"
)

// Paths says where pillion keeps things. None of them need exist.
type Paths struct {
	Config   string `json:"config"` // the user's settings file
	Data     string `json:"data"`   // proposals, sessions, trusted commands
	State    string `json:"state"`  // cooldowns
	Cache    string `json:"cache"`  // pages, shadows
	Portable bool   `json:"portable"`
}

// Dirs returns the XDG locations or, when a config.yml lies beside the
// executable, folders next to that file. PILLION_CONFIG names another settings
// file and moves nothing else.
func Dirs() Paths {
	var p Paths
	if dir := ExecutableDir(); dir != "" && exists(filepath.Join(dir, fileName)) {
		p = Paths{
			Config:   filepath.Join(dir, fileName),
			Data:     filepath.Join(dir, "data"),
			State:    filepath.Join(dir, "state"),
			Cache:    filepath.Join(dir, "cache"),
			Portable: true,
		}
	} else {
		p = Paths{
			Config: filepath.Join(base("XDG_CONFIG_HOME", xdg.ConfigHome), "pillion", fileName),
			Data:   filepath.Join(base("XDG_DATA_HOME", xdg.DataHome), "pillion"),
			State:  filepath.Join(base("XDG_STATE_HOME", xdg.StateHome), "pillion"),
			Cache:  filepath.Join(base("XDG_CACHE_HOME", xdg.CacheHome), "pillion"),
		}
	}
	if named := os.Getenv("PILLION_CONFIG"); named != "" {
		abs, _ := filepath.Abs(named)
		p.Config = cmp.Or(abs, named)
	}
	return p
}

// base reads the variable again because xdg looks only once, at start-up, and
// its Reload is not safe beside other goroutines.
func base(variable, usual string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return usual
}

// ExecutableDir returns the folder of the running program, or "".
var ExecutableDir = sync.OnceValue(func() string {
	exe, err := os.Executable()
	if err != nil {
		return ""
	}
	return filepath.Dir(exe)
})

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Lessons is the folder that keeps what servers have shown of their models.
func (p Paths) Lessons() string { return filepath.Join(p.State, "models") }
