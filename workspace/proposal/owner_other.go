//go:build !unix

package proposal

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: a new file inherits its access rules from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
