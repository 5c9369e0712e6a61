package config

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

type watching struct {
	*testing.T
	*Watcher
	root   string
	events chan Event
}

// watch polls too seldom to matter, so that a test passes by notification only.
func watch(t *testing.T, file string) *watching {
	w := &watching{T: t, root: privateHome(t), events: make(chan Event, 100)}
	w.Watcher = newWatcher(file, func(e Event) { w.events <- e }, time.Hour)
	t.Cleanup(w.Close)
	_, _ = w.Current(w.root) // the event says the same
	if e := w.next(); e.Reload {
		t.Fatal("the first event is a reload")
	}
	return w
}

func (w *watching) next() Event {
	w.Helper()
	select {
	case e := <-w.events:
		return e
	case <-time.After(time.Minute):
		w.Fatal("no event")
		return Event{}
	}
}

func (w *watching) awaitCheck(want string) {
	w.Helper()
	for e := w.next(); e.Err != nil || e.Config.Check != want; {
		e = w.next()
	}
	if c, err := w.Current(w.root); err != nil || c.Check != want {
		w.Fatalf("Current gives %+v, %v", c, err)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestReloadHoweverAnEditorSaves(t *testing.T) {
	saves := map[string]func(t *testing.T, path, content string){
		"in place": func(t *testing.T, path, content string) { write(t, path, content) },
		"rename over": func(t *testing.T, path, content string) {
			write(t, path+".tmp", content)
			must(t, os.Rename(path+".tmp", path))
		},
		"move away and write": func(t *testing.T, path, content string) {
			_ = os.Rename(path, path+"~") // absent at first
			write(t, path, content)
		},
	}
	// Each layout returns the settings file and the file that is edited.
	layouts := map[string]func(t *testing.T, dir string) (string, string){
		"missing folders": func(_ *testing.T, dir string) (string, string) {
			return filepath.Join(dir, "a", "b", "c.yml"), filepath.Join(dir, "a", "b", "c.yml")
		},
		"linked file": func(t *testing.T, dir string) (string, string) {
			write(t, filepath.Join(dir, "dotfiles", "p.yml"), "check: first")
			symlink(t, filepath.Join("dotfiles", "p.yml"), filepath.Join(dir, "c.yml"))
			return filepath.Join(dir, "c.yml"), filepath.Join(dir, "dotfiles", "p.yml")
		},
		"linked folder": func(t *testing.T, dir string) (string, string) {
			write(t, filepath.Join(dir, "dotfiles", "c.yml"), "check: first")
			symlink(t, "dotfiles", filepath.Join(dir, "pillion"))
			return filepath.Join(dir, "pillion", "c.yml"), filepath.Join(dir, "dotfiles", "c.yml")
		},
		"project file": func(_ *testing.T, dir string) (string, string) { return filepath.Join(dir, "c.yml"), "" },
	}
	for layoutName, layout := range layouts {
		for saveName, save := range saves {
			t.Run(layoutName+"/"+saveName, func(t *testing.T) {
				file, edited := layout(t, t.TempDir())
				w := watch(t, file)
				if edited == "" {
					edited = filepath.Join(w.root, ProjectFile)
				}
				for _, value := range []string{"one", "two"} {
					save(t, edited, "check: "+value)
					w.awaitCheck(value)
				}
			})
		}
	}
}

func symlink(t *testing.T, target, link string) {
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
}

func TestBrokenSaveKeepsTheLastGoodSettings(t *testing.T) {
	file := fileWith(t, "check: good")
	w := watch(t, file)
	held, _ := w.Current(w.root)

	write(t, file, "check: bad\nraw: maybe")
	e := w.next()
	for e.Err == nil {
		e = w.next()
	}
	if c, err := w.Current(w.root); err != nil || c != e.Config || e.Problems[0].Position != (Position{File: file, Line: 2, Column: 6}) ||
		c.Check == "bad" {
		t.Fatalf("event %+v, Current %v", e, err)
	}
	write(t, file, "check: mended")
	w.awaitCheck("mended")
	must(t, os.RemoveAll(filepath.Dir(file)))
	w.awaitCheck("")
	write(t, file, "check: back")
	w.awaitCheck("back")
	if held.Check != "good" {
		t.Error("a running job's settings changed")
	}
}

func TestSettingsThatWereNeverGoodAreAnError(t *testing.T) {
	file := fileWith(t, "review-mode: alwys")
	w := watch(t, file)
	if c, err := w.Current(w.root); c != nil || err == nil {
		t.Fatalf("got %+v, %v", c, err)
	}
	write(t, file, "check: x")
	w.awaitCheck("x")
}
