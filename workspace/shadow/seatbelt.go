package shadow

import (
	"cmp"
	"fmt"
	"slices"
)

// seatbelt returns the arguments with which macOS's sandbox-exec confines a
// command. The last rule that matches decides, so inner paths come last. Paths
// travel as parameters and are never read as part of the profile.
func seatbelt(p plan) []string {
	paths := slices.Concat(p.Writable, p.Protected)
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	profile := `(version 1)(allow default)(deny file-write*)` +
		`(allow file-write* (regex #"^/dev/(tty|fd/|std|dtracehelper)") (regex #"^/private/var/folders/[^/]+/[^/]+/[CT]/"))`
	args := []string{"sandbox-exec"}
	for i, path := range paths {
		verdict := "allow"
		if slices.Contains(p.Protected, path) {
			verdict = "deny"
		}
		profile += fmt.Sprintf(`(%s file-write* (subpath (param "P%d")))`, verdict, i)
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, path))
	}
	return append(args, "-p", profile)
}
