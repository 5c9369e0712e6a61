// Package notebook turns a Jupyter notebook into the plain text of its cells,
// and an edit of that text back into a notebook:
//
//	# %% [markdown] cell 1
//	Load the data.
//	# %% [code] cell 2
//	rows = read("a.csv")
//
// Outputs are not in the text. They, and every other byte of the JSON that an
// edit is not about, stay as they are. The package does no I/O.
package notebook

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Empty is a notebook without cells.
const Empty = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"

// Notebook is the JSON of a notebook, and where its cells are in it.
type Notebook struct {
	json    string
	list    span // the array of cells
	cells   []cell
	hasIDs  bool   // the format's version wants an id on each cell
	heading string // starts the line above each cell, and no line in one
}

// span is the bytes [from, to) of the JSON.
type span struct{ from, to int }

type cell struct {
	kind     string // code, markdown or raw
	source   string
	at       span
	sourceAt span
}

// Named reports whether a file's name is that of a notebook.
func Named(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// Open reads the content of the named file, which has "\n" endings. It reports
// false if that is not a notebook, or not a valid one.
func Open(name, content string) (*Notebook, bool) {
	if !Named(name) {
		return nil, false
	}
	var file struct {
		Cells []struct {
			Kind   string `json:"cell_type"`
			Source source `json:"source"`
		} `json:"cells"`
		Minor int `json:"nbformat_minor"`
	}
	if json.Unmarshal([]byte(content), &file) != nil || file.Cells == nil {
		return nil, false
	}
	n := &Notebook{json: content, hasIDs: file.Minor >= 5, heading: "# %%"}
	list, ok := n.member(span{0, len(content)}, "cells")
	if !ok {
		return nil, false
	}
	n.list = list
	_, places := n.children(n.list)
	if len(places) != len(file.Cells) {
		return nil, false
	}
	for i, at := range places {
		sourceAt, ok := n.member(at, "source")
		if !ok || !slices.Contains(kinds, file.Cells[i].Kind) {
			return nil, false
		}
		n.cells = append(n.cells, cell{file.Cells[i].Kind, string(file.Cells[i].Source), at, sourceAt})
	}
	for slices.ContainsFunc(n.cells, n.holdsHeading) {
		n.heading += "%"
	}
	return n, true
}

var kinds = []string{"code", "markdown", "raw"}

// source is a cell's text, which the format stores whole or as a list of lines.
type source string

func (s *source) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = source(strings.Join(lines, ""))
	return nil
}

func (n *Notebook) holdsHeading(c cell) bool {
	for line := range strings.Lines(c.source) {
		if _, ok := n.parseHeading(line); ok {
			return true
		}
	}
	return false
}

// Text returns the cells, each under a heading.
func (n *Notebook) Text() string {
	var b strings.Builder
	for i, c := range n.cells {
		fmt.Fprintf(&b, "%s [%s] cell %d\n%s\n", n.heading, c.kind, i+1, c.source)
	}
	return b.String()
}

// member returns where the value of a key is, in the object at a place.
func (n *Notebook) member(object span, key string) (span, bool) {
	keys, values := n.children(object)
	if i := slices.Index(keys, key); i >= 0 {
		return values[i], true
	}
	return span{}, false
}

// children returns where the values of an array or an object are, and an object's keys.
func (n *Notebook) children(parent span) (keys []string, values []span) {
	decoder := json.NewDecoder(strings.NewReader(n.json[parent.from:parent.to]))
	opening, _ := decoder.Token() // Open has found the JSON valid
	for decoder.More() {
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			keys = append(keys, fmt.Sprint(key))
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, nil
		}
		end := parent.from + int(decoder.InputOffset())
		values = append(values, span{end - len(value), end})
	}
	return keys, values
}
