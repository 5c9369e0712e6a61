package doctor

import (
	"fmt"
	"path/filepath"

	"pillion/commands/project"
	"pillion/workspace/shadow"
)

// diskFindings says how much pillion has stored, where, and what bounds it.
func diskFindings(e *project.Env) []Finding {
	row := func(name string, size int64, dir, bound string) Finding {
		detail := fmt.Sprintf("%.1f MiB in %s; %s", float64(size)/(1<<20), dir, bound)
		return Finding{Section: "Disk", Name: name, Ready: true, Enabled: true, Detail: detail}
	}
	shadows := shadow.DiskUsage(e.ShadowsDir())
	otherCaches := max(shadow.SizeOf(e.Dirs.Cache)-shadows.Views-shadows.Installs-shadows.Layers, 0)
	sessions, proposals := filepath.Join(e.Dirs.Data, "sessions"), filepath.Join(e.Dirs.Data, "proposals")
	return []Finding{
		row("shadows", shadows.Views, e.ShadowsDir(), fmt.Sprintf("with the next two, at most %d GiB and 14 days", shadow.MaxCacheSize>>30)),
		row("installs", shadows.Installs, e.ShadowsDir(), "packages that wait for their proposal"),
		row("build caches", shadows.Layers, e.ShadowsDir(), "what commands have added to yours"),
		row("other caches", otherCaches, e.Dirs.Cache, "pages up to 64 MiB, and documents for 14 days"),
		row("sessions", shadow.SizeOf(sessions), sessions, "with both ends of each command's output, until you delete them"),
		row("proposals", shadow.SizeOf(proposals), proposals, "until 30 days after their last decision"),
	}
}
