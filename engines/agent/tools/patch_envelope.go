package tools

import "strings"

func isEnvelopeMarker(line string) bool {
	for _, marker := range []string{"Begin Patch", "End Patch", "End of File", "Add File:", "Update File:", "Delete File:", "Move to:"} {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "*** "); ok && strings.HasPrefix(rest, marker) {
			return true
		}
	}
	return false
}

// parseEnvelope reads Codex's patch format from lines[first] on.
func parseEnvelope(lines []string, first int) ([]filePatch, error) {
	var files []filePatch
	var file *filePatch
	var current *chunk
	newChunk := func() {
		file.chunks = append(file.chunks, chunk{})
		current = &file.chunks[len(file.chunks)-1]
	}
	heading := func(i int) bool { return isEnvelopeMarker(lines[i]) || strings.HasPrefix(lines[i], "@@") }
	for i := first; i < len(lines); i++ {
		line := lines[i]
		if line == "" {
			end, padding := blankRun(lines, i, heading)
			for ; !padding && current != nil && i < end; i++ {
				current.add("")
			}
			i = end - 1
			continue
		}
		marker, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		path = strings.TrimSpace(path)
		updating := file != nil && !file.add && !file.remove
		switch {
		case marker == "*** Begin Patch", marker == "*** End Patch":
			file, current = nil, nil
		case marker == "*** Add File", marker == "*** Update File", marker == "*** Delete File":
			files = append(files, filePatch{path: path, add: marker == "*** Add File", remove: marker == "*** Delete File"})
			if file, current = &files[len(files)-1], nil; file.add {
				newChunk()
			}
		case marker == "*** Move to" && updating && path != "":
			file.moveTo = path
		case marker == "*** End of File" && current != nil:
			current.atEnd, current = true, nil
		case file == nil || strings.HasPrefix(line, "***"):
			return nil, badLine(i, line, "expected *** Add File:, *** Update File: or *** Delete File:")
		case file.remove && line[0] == '-':
		case !updating:
			if current == nil || line[0] != '+' {
				return nil, badLine(i, line, "each line of an added file must start with +, and a deleted one has none")
			}
			current.add(line)
		case strings.HasPrefix(line, "@@"):
			if current == nil || len(current.old)+len(current.new) > 0 {
				newChunk()
			}
			if _, _, numbered := current.readHeading(line); !numbered {
				if anchor := strings.Trim(line, "@ \t"); anchor != "" {
					current.anchors = append(current.anchors, anchor)
				}
			}
		case strings.HasPrefix(line, `\ `) && current != nil:
			current.readNoNewline(lines[i-1])
		default:
			if current == nil {
				newChunk()
			}
			if !current.add(line) {
				return nil, badLine(i, line, wantBody)
			}
		}
	}
	return files, nil
}
