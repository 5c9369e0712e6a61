package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"pillion/workspace"
)

// Off is the setting that uses no browser.
const Off = "off"

// ErrNone is wrapped by Find's error when no browser is installed, or the setting is Off.
var ErrNone = errors.New("no browser")

// Find returns the browser that the `browser` setting names. An empty setting
// looks for Chrome or Chromium, and then for Edge, which is built on it.
func Find(setting string) (Browser, error) {
	switch setting {
	case Off:
		return Browser{}, fmt.Errorf("%w is used, since the browser setting is off", ErrNone)
	case "":
		for _, candidate := range candidates() {
			if path, err := exec.LookPath(candidate); err == nil {
				return Browser{Program: path}, nil
			}
		}
		return Browser{}, fmt.Errorf("%w was found; install Chrome or Chromium, or name its program in the browser setting", ErrNone)
	}
	path, err := exec.LookPath(workspace.ExpandHome(setting))
	if err != nil {
		return Browser{}, fmt.Errorf("the browser setting names %s, which cannot be run: %w", setting, errors.Unwrap(err))
	}
	path, err = filepath.Abs(path)
	return Browser{Program: path}, err
}

// candidates lists the usual names on PATH, and then the system's usual places.
func candidates() []string {
	list := []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge"}
	var folders, programs []string
	switch runtime.GOOS {
	case "darwin":
		folders = []string{"/Applications", workspace.ExpandHome("~/Applications")}
		for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
			programs = append(programs, name+".app/Contents/MacOS/"+name)
		}
	case "windows":
		folders = []string{os.Getenv("ProgramFiles"), os.Getenv("ProgramFiles(x86)"), os.Getenv("LocalAppData")}
		programs = []string{`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`}
	}
	for _, program := range programs {
		for _, folder := range folders {
			if filepath.IsAbs(folder) {
				list = append(list, filepath.Join(folder, program))
			}
		}
	}
	return list
}
