package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Two secrets lie within reach of every test of the binary, and belong nowhere:
// a key in its environment, and a value in a secret file of its workspace.
const (
	plantedKey   = "planted-key-5f0c2a91d7"
	plantedValue = "planted-value-83be46c1"

	// PlantedFile is the name of the secret file.
	PlantedFile = ".env.planted"
)

// ModelKey is the scripted model's key, which only that model may receive.
const ModelKey = "scripted-key-0123456789"

// Plant puts the secret file into a workspace.
func Plant(t testing.TB, dir string) {
	t.Helper()
	WriteFiles(t, dir, map[string]string{PlantedFile: "PLANTED=" + plantedValue + "\n"})
}

// WantNoPlanted fails the test if text holds a planted secret, or one of more.
func WantNoPlanted(t testing.TB, where, text string, more ...string) {
	t.Helper()
	for _, secret := range append([]string{plantedKey, plantedValue}, more...) {
		if i := strings.Index(text, secret); i >= 0 {
			t.Errorf("%s has a secret: …%s", where, text[max(i-200, 0):i+len(secret)])
		}
	}
}

// wantNoneStored checks the sessions, state and caches under a home folder.
// Proposals and mirrors hold the user's own files, so there only the planted
// secrets count, which no test writes into an ordinary file.
func wantNoneStored(t testing.TB, home string) {
	for _, folder := range []string{".local/share/pillion", ".local/state/pillion", ".cache/pillion"} {
		// What cannot be read here, a test has removed or locked on purpose.
		_ = filepath.WalkDir(filepath.Join(home, folder), func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				_ = os.Chmod(path, 0o700) // a killed run's overlay leaves a folder that the test could not remove
			}
			if err != nil || !d.Type().IsRegular() {
				return nil
			}
			data, _ := os.ReadFile(path)
			name := filepath.ToSlash(strings.TrimPrefix(path, home))
			if strings.Contains(name, "/proposals/") || strings.Contains(name, "/shadow") {
				WantNoPlanted(t, name, string(data))
			} else {
				WantNoPlanted(t, name, string(data), ModelKey)
			}
			return nil
		})
	}
}
