package harness

import "io/fs"

// private accepts any folder: Windows has access lists in place of modes.
func private(fs.FileInfo) bool { return true }
