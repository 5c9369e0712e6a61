//go:build !linux && !darwin

package txn

import "os"

// canReplaceByRename cannot see a file's links and ACL here. Overwriting it keeps them.
func canReplaceByRename(_, _ *os.File) bool { return false }
