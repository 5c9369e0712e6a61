package page

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"pillion/editors/testenv"
)

type corpusPage struct {
	URL  string `json:"url"`
	Want string `json:"articleBody"`
	html []byte
}

func loadCorpus(t testing.TB, set string) map[string]*corpusPage {
	dir := testenv.Corpus(t, filepath.Join("pages", set))
	var pages map[string]*corpusPage
	must(t, json.Unmarshal(value(os.ReadFile(filepath.Join(dir, "truth.json")))(t), &pages))
	for id, p := range pages {
		packed := value(os.ReadFile(filepath.Join(dir, id+".html.gz")))(t)
		p.html = value(io.ReadAll(value(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
	}
	return pages
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func value[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return v
	}
}

// rendered reads Markdown with an independent parser, and returns the text
// that a reader would see and the code blocks.
func rendered(markdown string) (plain string, listings []string) {
	source := []byte(markdown)
	var out strings.Builder
	tree := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if n.Type() == ast.TypeBlock {
			out.WriteByte('\n')
		}
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Text:
			if n.IsRaw() {
				out.Write(n.Value(source))
			} else {
				out.Write(util.UnescapePunctuations(n.Value(source)))
			}
			if n.SoftLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.FencedCodeBlock:
			listings = append(listings, string(n.Lines().Value(source)))
			out.Write(n.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return out.String(), listings
}
