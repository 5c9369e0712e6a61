package patch

import (
	"slices"
	"strconv"
	"strings"
)

// unified reads a unified diff, with or without git's headings.
type unified struct {
	*parser
	oldCount, newCount int  // as the current hunk's heading has them
	awaitsNames        bool // after a "diff --git" line
}

const devNull = "/dev/null"

// starts reports whether a line starts with any of the prefixes.
func (u *unified) starts(index int, prefixes ...string) bool {
	return index < len(u.lines) && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(u.lines[index], prefix) })
}

func (u *unified) isHeading(index int) bool {
	return u.starts(index, "@@", "diff ") || u.areNames(index)
}

// areNames reports whether a line and the next are the "---" and "+++" that name a file.
func (u *unified) areNames(index int) bool {
	if !u.starts(index, "--- ") || !u.starts(index+1, "+++ ") {
		return false
	}
	// In a hunk, these could be a removed "-- a" and an added "++ b".
	inHunk := u.hunk != nil && len(u.hunk.old) < u.oldCount && len(u.hunk.new) < u.newCount
	if !inHunk {
		return true
	}
	completeHunk := len(u.hunk.old)+1 == u.oldCount && len(u.hunk.new)+1 == u.newCount
	return u.starts(index+2, "@@") && !completeHunk
}

func (u *unified) read(line string) error {
	switch {
	case u.starts(u.at, "diff --git "):
		// Both names are the same here, unless rename lines follow.
		both := strings.TrimPrefix(line, "diff --git ")
		_, path := unprefixed(both[:len(both)/2], both[min(len(both)/2+1, len(both)):])
		u.startFile(File{Path: path})
		u.awaitsNames = true
	case u.areNames(u.at):
		u.readNames()
	case u.starts(u.at, "@@") && u.file != nil:
		u.startHunk()
		u.awaitsNames = false
		u.oldCount, u.newCount = u.hunk.readHeading(line)
	case u.starts(u.at, "diff ", "Index: ", "# hunk "), isEnvelopeMarker(line) && strings.HasSuffix(line, "End Patch"):
		u.hunk = nil
	case u.hunk != nil && line[0] == '\\':
		u.readNoNewline()
	case u.hunk != nil:
		return u.readBody(line)
	case u.starts(u.at, "+", "-", "@"):
		return u.refuse("expected --- and +++ lines, and then @@")
	case u.starts(u.at, "GIT binary patch", "Binary files ", "copy from "), strings.HasSuffix(line, " mode 120000"):
		return u.refuse("binary files, copies and links cannot be patched")
	case u.awaitsNames:
		u.readGitHeader(line)
	}
	return nil
}

// readNames takes the "---" line and the "+++" line after it.
func (u *unified) readNames() {
	if !u.awaitsNames {
		u.startFile(File{})
	}
	u.awaitsNames = false
	old, next := unprefixed(strings.TrimPrefix(u.lines[u.at], "--- "), strings.TrimPrefix(u.lines[u.at+1], "+++ "))
	u.at++
	u.file.Add = u.file.Add || old == devNull
	u.file.Remove = u.file.Remove || next == devNull
	if next == devNull {
		u.file.Path = old
	} else if u.file.MoveTo == "" {
		u.file.Path = next
	}
}

// readGitHeader takes one of the lines that git puts after "diff --git".
func (u *unified) readGitHeader(line string) {
	switch {
	case strings.HasPrefix(line, "rename from "):
		u.file.Path = diffName(strings.TrimPrefix(line, "rename from "))
	case strings.HasPrefix(line, "rename to "):
		u.file.MoveTo = diffName(strings.TrimPrefix(line, "rename to "))
	case strings.HasPrefix(line, "new mode "):
		u.file.Mode = strings.TrimPrefix(line, "new mode ")
	case line == "new file mode 100755":
		u.file.Add = true
		u.file.Mode = "100755"
	case strings.HasPrefix(line, "new file mode "):
		u.file.Add = true
	case strings.HasPrefix(line, "deleted file mode "):
		u.file.Remove = true
	}
}

// diffName reads a file's name without its quotes or time stamp.
func diffName(s string) string {
	s, _, _ = strings.Cut(s, "\t")
	s = strings.TrimSpace(s)
	if name, err := strconv.Unquote(s); err == nil && s[0] == '"' {
		return name
	}
	return s
}

// unprefixed reads two names, without "a/" and "b/" if both have them.
func unprefixed(old, next string) (string, string) {
	old, next = diffName(old), diffName(next)
	if (strings.HasPrefix(old, "a/") || old == devNull) && (strings.HasPrefix(next, "b/") || next == devNull) {
		return strings.TrimPrefix(old, "a/"), strings.TrimPrefix(next, "b/")
	}
	return old, next
}

// readHeading takes the line number from "@@ -3,2 +3,4 @@", and returns the counts.
func (h *hunk) readHeading(line string) (oldCount, newCount int) {
	fields := strings.Fields(line)
	if len(fields) < 3 {
		return 0, 0
	}
	start, oldCount, oldOK := readSpan(fields[1], "-")
	_, newCount, newOK := readSpan(fields[2], "+")
	h.numbered = oldOK && newOK
	if h.numbered {
		h.line = max(start-min(oldCount, 1), 0)
	}
	return oldCount, newCount
}

// readSpan reads "-3,2", or "-3" for one line.
func readSpan(field, sign string) (start, count int, ok bool) {
	field, signed := strings.CutPrefix(field, sign)
	first, size, sized := strings.Cut(field, ",")
	if !sized {
		size = "1"
	}
	a, errA := strconv.ParseUint(first, 10, 30)
	b, errB := strconv.ParseUint(size, 10, 30)
	return int(a), int(b), signed && errA == nil && errB == nil
}
