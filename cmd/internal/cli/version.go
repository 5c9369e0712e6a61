package cli

import "runtime/debug"

// unreleased is the version of a build that the release script did not make.
const unreleased = "dev"

func init() {
	if info, ok := debug.ReadBuildInfo(); ok && version == unreleased {
		version = versionOf(info)
	}
}

// versionOf names the commit that Go recorded when it built from a clone.
func versionOf(info *debug.BuildInfo) string {
	var commit, changes string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = "-" + setting.Value[:min(len(setting.Value), 12)]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			changes = "-dirty"
		}
	}
	return unreleased + commit + changes
}
