package shell

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/workspace/shadow"
)

// Refused reports whether the command seems to have tried what a shadow does
// not let happen: a write to .git or outside the workspace. Its words count as
// well as its output, which it may have silenced.
func (o Outcome) Refused(command string) bool {
	return o.mentions("read-only file system", ": permission denied", "] permission denied", "operation not permitted") ||
		writesHistory().MatchString(command)
}

var writesHistory = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[;&|(\n])\s*(\w+=\S*\s+)*git\s+(-[cC]\s+\S+\s+)*(add|commit|merge|rebase|reset|checkout|switch|cherry-pick|revert|pull|fetch|stash|rm|mv)(\s|$)`)
})

// MovedFolder reports whether the command tripped over an overlay's refusal to
// rename a folder. mv copies instead, but a bare rename(2) fails.
func (o Outcome) MovedFolder() bool {
	return o.Mechanism == shadow.Overlay && o.mentions("cross-device link")
}

// MetForeignFile reports whether an overlay refused to change a file whose owner
// or group was changed after its folder was last looked through.
func (o Outcome) MetForeignFile() bool {
	return o.Mechanism == shadow.Overlay && o.mentions("value too large for defined data type")
}

// MissedKey reports whether the command seems to have failed for want of a key.
func (o Outcome) MissedKey() bool {
	return !o.Succeeded() && o.mentions("api key", "api_key", "api-key", "apikey", "authenticat", "unauthorized", "credential", "log in", "login")
}

// Missed returns the hidden secret files that the command or its output names.
func (o Outcome) Missed(command string) []string {
	words := strings.FieldsFunc(command+" "+o.Output, func(c rune) bool { return strings.ContainsRune(" \t\n/\\'\"`:;,()<>=‘’", c) })
	return slices.DeleteFunc(slices.Clone(o.Hidden), func(rel string) bool { return !slices.Contains(words, path.Base(rel)) })
}

func (o Outcome) mentions(phrases ...string) bool {
	lower := strings.ToLower(o.Output)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
}

// List names the first few items and counts the others.
func List[T any](items []T, separator string) string {
	const shown = 10
	var names []string
	for _, item := range items[:min(len(items), shown)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(items) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(names, separator)
}
