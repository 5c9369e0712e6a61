//go:build !linux

package shadow

import (
	"context"
	"fmt"
	"io/fs"
)

func openOverlay(context.Context, *View) (backend, error) {
	return nil, fmt.Errorf("%w, which need Linux", errNoNamespaces)
}

func unmappable(string, bool, []fs.DirEntry) []string { return nil }
