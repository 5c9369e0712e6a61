package cli

import (
	"runtime/debug"
	"testing"
)

func TestABuildFromACloneNamesItsCommit(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}
	for want, settings := range map[string][]debug.BuildSetting{
		"dev":                    nil,
		"dev-0123456789ab":       {commit, {Key: "vcs.modified", Value: "false"}},
		"dev-0123456789ab-dirty": {commit, {Key: "vcs.modified", Value: "true"}},
	} {
		if got := versionOf(&debug.BuildInfo{Settings: settings}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
