//go:build !linux && !darwin

package proposal

import "os"

// standsIn cannot see a file's links and ACL here. Overwriting it keeps them.
func standsIn(_, _ *os.File) bool { return false }
