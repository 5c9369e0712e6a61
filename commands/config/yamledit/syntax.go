package yamledit

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxReread bounds the bytes that are read again after a line was respelled.
const maxReread = 1 << 20

// readDocuments runs the YAML library on source.
func readDocuments(file, source string) ([]*yaml.Node, error) {
	if before, _, found := strings.Cut(source, "\x00"); found {
		return nil, &Error{Position{file, 1 + strings.Count(before, "\n"), 1}, "holds a NUL byte; save the file as UTF-8"}
	}
	var standIns standIns
	source = standIns.replace(source)
	for reread := 0; ; reread += len(source) {
		documents, err := decodeAll(source)
		if err == nil {
			walk(documents, standIns.restore)
			return documents, nil
		}
		mistake := locate(file, source)
		lines := strings.Split(source, "\n")
		refused := lines[mistake.At.Line-1]
		respelled := standIns.respell(refused)
		if respelled == refused || reread > maxReread {
			return nil, mistake
		}
		lines[mistake.At.Line-1] = respelled
		source = strings.Join(lines, "\n")
	}
}

func decodeAll(source string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		document := &yaml.Node{}
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// walk visits nodes and all that they hold. It does not follow aliases.
func walk(nodes []*yaml.Node, visit func(*yaml.Node)) {
	for _, n := range nodes {
		visit(n)
		walk(n.Content, visit)
	}
}

// locate describes the syntax error in source. The library names the line on
// which the enclosing section begins, or none, so locate looks for the shortest
// run of lines that fails in the same way.
func locate(file, source string) *Error {
	failure := func(text string) string {
		// The library treats line 1 as "no line", and would name a later one.
		if _, err := decodeAll("\n" + text); err != nil {
			return err.Error()
		}
		return ""
	}
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	message := failure(strings.Join(lines, "\n"))
	firstFailing := func(suffix string) int {
		return sort.Search(len(lines), func(i int) bool { return failure(strings.Join(lines[:i+1], "\n")+suffix) == message })
	}
	i := len(lines)
	if strings.Contains(message, "expected ','") {
		i = firstFailing("\n,") // or the cut itself would look like the missing comma
	}
	if i == len(lines) {
		i = min(firstFailing(""), len(lines)-1)
	}
	return &Error{Position{file, i + 1, indentOf(lines[i]) + 1}, explain(message, lines[i])}
}

// explain rewords the library's message about line, where the cause is a common one.
func explain(message, line string) string {
	message = regexp.MustCompile(`^yaml: (line \d+: )?`).ReplaceAllString(message, "")
	badAlias := strings.HasPrefix(message, "unknown anchor") || strings.Contains(message, "alphabetic or numeric")
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && !strings.Contains(message, "expected ','"):
		return "a line may not be indented with a tab; use spaces"
	case strings.HasPrefix(line, "```"):
		return "not valid YAML: remove the ``` lines, which came with a copied example"
	case badAlias && strings.Contains(line, "*"):
		return "a value that starts with * must be in quotes, unless it names an &anchor above"
	case message == "found unexpected end of stream":
		return "not valid YAML: a quote is not closed"
	case message == "did not find expected key":
		return "not valid YAML: check this line's indent and quotes"
	case strings.HasPrefix(message, "mapping values are not allowed"):
		return `not valid YAML: check this line's indent, and put a value that holds ": " in quotes`
	}
	return "not valid YAML: " + message
}
