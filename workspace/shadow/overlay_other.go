//go:build !linux

package shadow

import (
	"errors"
	"io/fs"
)

const overlays = false

func openOverlay(*job) (view, error) { return nil, errors.New("overlays need Linux") }

func unmappable(string, bool, []fs.DirEntry) string { return "" }
