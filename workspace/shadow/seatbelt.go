package shadow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// seatbelt returns the arguments with which macOS's sandbox-exec confines a
// command. The last rule that matches decides, so inner paths come last. Paths
// travel as parameters and are never read as part of the profile.
func seatbelt(p plan) []string {
	args := []string{"sandbox-exec"}
	var profile strings.Builder
	rule := func(format, path string) {
		name := fmt.Sprintf("P%d", len(args)/2)
		fmt.Fprintf(&profile, format, fmt.Sprintf(`(subpath (param "%s"))`, name))
		args = append(args, "-D", name+"="+path)
	}

	profile.WriteString(`(version 1)(allow default)(deny file-write*)`)
	profile.WriteString(`(allow file-write* (regex #"^/dev/(tty|fd/|std|dtracehelper)") (regex #"^/private/var/folders/[^/]+/[^/]+/[CT]/"))`)
	paths := slices.Concat(p.Writable, p.Protected)
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for _, path := range paths {
		if slices.Contains(p.Protected, path) {
			rule("(deny file-write* %s)", path)
		} else {
			rule("(allow file-write* %s)", path)
		}
	}
	if p.Private != "" {
		rule("(deny file-read-data %s)", p.Private)
		for _, path := range slices.Concat(p.Readable, p.Writable) {
			rule("(allow file-read-data %s)", path)
		}
	}
	if p.Offline {
		// Tests need a loopback, and macOS has only the one that the user's servers share.
		profile.WriteString(`(deny network-outbound)(allow network-outbound (remote ip "localhost:*"))`)
		profile.WriteString(`(deny appleevent-send)(deny lsopen)(deny signal)(allow signal (target same-sandbox))`)
	}
	return append(args, "-p", profile.String())
}
