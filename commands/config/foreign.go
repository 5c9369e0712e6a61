package config

import (
	"os"
	"slices"

	"pillion/commands/config/yamledit"
)

// A ForeignFile is the settings file of another program.
type ForeignFile struct {
	Path string // "" if the program has none
	// Translate turns the file's layout into pillion's. Nil leaves it as it is.
	Translate func(root *yamledit.Node) *yamledit.Node
}

func (f ForeignFile) read() file {
	read := file{path: f.Path, translate: f.Translate}
	if f.Path != "" {
		read.data, read.err = readFile(f.Path)
	}
	return read
}

// LoadOr is Load, but while pillion has no settings file it reads the one that
// fallback returns.
func LoadOr(root string, fallback func() ForeignFile) (*Config, error) {
	f := readFiles(Dirs().Config, root)
	hasOwn := f.user.data != nil || f.user.err != nil || f.user.expected
	if !hasOwn {
		if foreign := fallback(); foreign.Path != "" {
			f.user = foreign.read()
		}
	}
	return f.load(os.Getenv)
}

// Usable is the part of a foreign file that pillion can use.
type Usable struct {
	Root *yamledit.Node
	Left []Problem // what is not in Root, and why
	// Text is the file's own text if it would load as pillion's, or "".
	Text string
}

// Usable reads the file, and leaves out its mistakes and its unknown keys.
func (f ForeignFile) Usable() Usable {
	var d decoder
	read := f.read()
	root := read.tree(&d)
	Default().lay(&d, FromFile, root)

	usable := Usable{Root: root, Left: slices.Concat(d.problems, d.unused)}
	if root.Kind != yamledit.Mapping {
		usable.Root = &yamledit.Node{}
	} else if f.Translate == nil && len(d.problems) == 0 {
		usable.Text = toText(read.data)
	}
	for _, path := range d.rejected {
		if len(path) > 0 && usable.Root.Get(path...) != nil {
			usable.Root = usable.Root.With(path, nil)
		}
	}
	return usable
}

// ModSearch is legacy.ModSearch, which new code uses.
const ModSearch = "modsearch"
