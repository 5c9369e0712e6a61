package terminal

import "strings"

// Diff colours a patch for reading. It hides nothing: control characters
// become symbols, other than the CR that ends a line.
func (p Palette) Diff(patch string) string {
	var b strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		line = Visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		switch {
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			line = p.Cyan(line)
		case strings.HasPrefix(line, "diff "):
			inHunk = false
			line = p.Bold(line)
		case !inHunk || strings.HasPrefix(line, `\`):
			line = p.Dim(line)
		case strings.HasPrefix(line, "+"):
			line = p.Green(line)
		case strings.HasPrefix(line, "-"):
			line = p.Red(line)
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}
