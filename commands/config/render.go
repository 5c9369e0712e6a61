package config

import (
	"encoding/json"
	"strings"
)

// renderEntry writes one key and its value as lines of YAML with no indent.
func renderEntry(key string, n *node) []string {
	head := renderText(key, false) + ":"
	switch {
	case n.kind == null:
		return []string{head}
	case isBlockText(n):
		body, final := strings.CutSuffix(n.text, "\n")
		if head += " |"; !final {
			head += "-"
		}
		return append([]string{head}, indent(strings.Split(body, "\n"), 2)...)
	case isBlock(n):
		return append([]string{head}, indent(renderBlock(n), 2)...)
	case n.kind == scalar:
		return []string{head + " " + renderScalar(n, false)}
	}
	return []string{head + " " + renderInline(n)}
}

func isBlock(n *node) bool { return !n.inline && len(n.entries)+len(n.items) > 0 }

// isBlockText reports whether n is a text of several lines that reads back the
// same after a bar.
func isBlockText(n *node) bool {
	body := strings.TrimSuffix(n.text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) && readsBack("|-\n"+strings.Join(indent(strings.Split(body, "\n"), 2), "\n"), body)
}

func renderBlock(n *node) (lines []string) {
	for _, e := range n.entries {
		lines = append(lines, renderEntry(e.key, e.value)...)
	}
	for _, item := range n.items {
		body := []string{renderInline(item)}
		if isBlock(item) {
			body = renderBlock(item)
		} else if item.kind == scalar {
			body[0] = renderScalar(item, false)
		}
		lines = append(append(lines, "- "+body[0]), indent(body[1:], 2)...)
	}
	return lines
}

func renderInline(n *node) string {
	var parts []string
	switch n.kind {
	case scalar:
		return renderScalar(n, true)
	case list:
		for _, item := range n.items {
			parts = append(parts, renderInline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case mapping:
		for _, e := range n.entries {
			parts = append(parts, renderText(e.key, true)+": "+renderInline(e.value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

func renderScalar(n *node, inBrackets bool) string {
	if _, isText := n.value.(string); !isText {
		return n.text
	}
	return renderText(n.text, inBrackets)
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
	root, err := parse("", "k: "+yaml+"\n")
	return err == nil && root.get("k") != nil && root.get("k").value == want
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
