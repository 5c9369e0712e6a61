package tools

import (
	"strconv"
	"strings"
)

// parseUnified reads a unified diff, with or without git's headings, from
// lines[first] on. Models miscount, so line numbers only settle doubts.
func parseUnified(lines []string, first int) ([]filePatch, error) {
	var files []filePatch
	var file *filePatch
	var current *chunk
	var oldCount, newCount int // as the chunk's heading has them
	awaitsNames := false       // after a "diff --git" line
	newFile := func() {
		files = append(files, filePatch{})
		file, current = &files[len(files)-1], nil
	}
	starts := func(i int, prefix string) bool { return i < len(lines) && strings.HasPrefix(lines[i], prefix) }
	names := func(i int) bool {
		// In a chunk, these could be a removed "-- a" and an added "++ b".
		within := current != nil && len(current.old) < oldCount && len(current.new) < newCount
		return starts(i, "--- ") && starts(i+1, "+++ ") && (!within || starts(i+2, "@@") && (len(current.old)+1 != oldCount || len(current.new)+1 != newCount))
	}
	heading := func(i int) bool { return starts(i, "@@") || starts(i, "diff ") || names(i) }
	for i := first; i < len(lines); i++ {
		line := lines[i]
		value := func(prefix string) string { return strings.TrimPrefix(line, prefix) }
		switch {
		case line == "":
			end, padding := blankRun(lines, i, heading)
			for ; !padding && current != nil && i < end; i++ {
				current.add("")
			}
			i = end - 1
		case starts(i, "diff --git "):
			newFile()
			// Both names are the same here, unless rename lines follow.
			both := value("diff --git ")
			_, file.path = unprefixed(both[:len(both)/2], both[min(len(both)/2+1, len(both)):])
			awaitsNames = true
		case names(i):
			if !awaitsNames {
				newFile()
			}
			old, next := unprefixed(value("--- "), strings.TrimPrefix(lines[i+1], "+++ "))
			file.add, file.remove = file.add || old == "/dev/null", file.remove || next == "/dev/null"
			if next == "/dev/null" {
				file.path = old
			} else if file.moveTo == "" {
				file.path = next
			}
			i, awaitsNames = i+1, false
		case starts(i, "@@") && file != nil:
			file.chunks = append(file.chunks, chunk{})
			current, awaitsNames = &file.chunks[len(file.chunks)-1], false
			oldCount, newCount, _ = current.readHeading(line)
		case starts(i, "diff "), starts(i, "Index: "), starts(i, "# hunk "), isEnvelopeMarker(line) && strings.HasSuffix(line, "End Patch"):
			current = nil
		case current != nil && line[0] == '\\':
			current.readNoNewline(lines[i-1])
		case current != nil:
			if !current.add(line) {
				return nil, badLine(i, line, wantBody)
			}
		case strings.ContainsAny(line[:1], "+-@"):
			return nil, badLine(i, line, "expected --- and +++ lines, and then @@")
		case starts(i, "GIT binary patch"), starts(i, "Binary files "), starts(i, "copy from "), strings.HasSuffix(line, " mode 120000"):
			return nil, badLine(i, line, "binary files, copies and links cannot be patched")
		case !awaitsNames:
		case starts(i, "rename from "):
			file.path = diffName(value("rename from "))
		case starts(i, "rename to "):
			file.moveTo = diffName(value("rename to "))
		case starts(i, "new mode "):
			file.mode = value("new mode ")
		case starts(i, "new file mode "):
			if file.add = true; value("new file mode ") == "100755" {
				file.mode = "100755"
			}
		case starts(i, "deleted file mode "):
			file.remove = true
		}
	}
	return files, nil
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
	if (strings.HasPrefix(old, "a/") || old == "/dev/null") && (strings.HasPrefix(next, "b/") || next == "/dev/null") {
		return strings.TrimPrefix(old, "a/"), strings.TrimPrefix(next, "b/")
	}
	return old, next
}

// readHeading takes the line number from "@@ -3,2 +3,4 @@", and returns the counts.
func (c *chunk) readHeading(line string) (oldCount, newCount int, ok bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 {
		return 0, 0, false
	}
	span := func(field, sign string) (start, count int, ok bool) {
		field, signed := strings.CutPrefix(field, sign)
		first, size, sized := strings.Cut(field, ",")
		if !sized {
			size = "1"
		}
		a, errA := strconv.ParseUint(first, 10, 30)
		b, errB := strconv.ParseUint(size, 10, 30)
		return int(a), int(b), signed && errA == nil && errB == nil
	}
	start, oldCount, oldOK := span(fields[1], "-")
	_, newCount, newOK := span(fields[2], "+")
	if c.numbered = oldOK && newOK; c.numbered {
		c.line = max(start-min(oldCount, 1), 0)
	}
	return oldCount, newCount, c.numbered
}

// readNoNewline takes "\ No newline at end of file", which is about the line before it.
func (c *chunk) readNoNewline(before string) {
	c.atEnd = c.atEnd || !strings.HasPrefix(before, "+")
	c.noEnding = c.noEnding || !strings.HasPrefix(before, "-")
}
