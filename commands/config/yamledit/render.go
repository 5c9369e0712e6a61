package yamledit

import (
	"encoding/json"
	"strings"
)

// renderEntry writes one key and its value as lines of YAML with no indent.
func renderEntry(key string, n *Node) []string {
	head := renderText(key, false) + ":"
	switch {
	case n.Kind == Null:
		return []string{head}
	case isBlockText(n):
		body, final := strings.CutSuffix(n.Text, "\n")
		head += " |"
		if !final {
			head += "-"
		}
		return append([]string{head}, indent(strings.Split(body, "\n"), 2)...)
	case isBlock(n):
		return append([]string{head}, indent(renderBlock(n), 2)...)
	case n.Kind == Scalar:
		return []string{head + " " + renderScalar(n, false)}
	}
	return []string{head + " " + Inline(n)}
}

func isBlock(n *Node) bool { return !n.inline && len(n.Entries)+len(n.Items) > 0 }

// isBlockText reports whether n is a text of several lines that reads back the
// same after a bar.
func isBlockText(n *Node) bool {
	body := strings.TrimSuffix(n.Text, "\n")
	lines := strings.Split(body, "\n")
	if len(lines) == 1 || body != strings.TrimSpace(body) {
		return false
	}
	return readsBack("|-\n"+strings.Join(indent(lines, 2), "\n"), body)
}

func renderBlock(n *Node) (lines []string) {
	for _, e := range n.Entries {
		lines = append(lines, renderEntry(e.Key, e.Value)...)
	}
	for _, item := range n.Items {
		body := []string{Inline(item)}
		if isBlock(item) {
			body = renderBlock(item)
		} else if item.Kind == Scalar {
			body[0] = renderScalar(item, false)
		}
		lines = append(lines, "- "+body[0])
		lines = append(lines, indent(body[1:], 2)...)
	}
	return lines
}

// Inline writes n as YAML on one line.
func Inline(n *Node) string {
	var parts []string
	switch n.Kind {
	case Scalar:
		return renderScalar(n, true)
	case List:
		for _, item := range n.Items {
			parts = append(parts, Inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Mapping:
		for _, e := range n.Entries {
			parts = append(parts, renderText(e.Key, true)+": "+Inline(e.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

func renderScalar(n *Node, inBrackets bool) string {
	if _, isText := n.Value.(string); !isText {
		return n.Text
	}
	return renderText(n.Text, inBrackets)
}

// renderText quotes s only where YAML would otherwise read something else.
func renderText(s string, inBrackets bool) string {
	risky := "\n\t\"'#"
	if inBrackets {
		risky += ",:[]{}"
	}
	if s != "<<" && !strings.ContainsAny(s, risky) && readsBack(s, s) {
		return s
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted) // a JSON string is a YAML one
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}

func readsBack(yaml, want string) bool {
	root, err := Parse("", "k: "+yaml+"\n")
	return err == nil && root.Get("k") != nil && root.Get("k").Value == want
}

func indent(lines []string, by int) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		if line != "" {
			indented[i] = strings.Repeat(" ", by) + line
		}
	}
	return indented
}
