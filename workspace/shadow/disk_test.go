package shadow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"pillion/editors/testenv"
)

func TestTheCacheKeepsWithinItsSizeAndSparesWhatIsInUse(t *testing.T) {
	cache := t.TempDir()
	oldestFirst := []string{"kept/expired", "layers/in-use", "mirrors/old", "kept/older-install", "layers/recent"}
	for i, dir := range oldestFirst {
		testenv.WriteFiles(t, cache, map[string]string{dir + "/data": strings.Repeat("x", 100), dir + "/lock": ""})
		age := time.Duration(len(oldestFirst)-i) * time.Hour
		if i == 0 {
			age += unusedAfter
		}
		if err := os.Chtimes(filepath.Join(cache, dir), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	lock := flock.New(filepath.Join(cache, "layers/in-use/lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()

	tidy(cache, 300)
	if got, want := DiskUsage(cache), (Usage{Installs: 100, Layers: 200}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	tidy(cache, 0)
	if got, want := DiskUsage(cache), (Usage{Layers: 100}); got != want || !exists(filepath.Join(cache, "layers/in-use/data")) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
