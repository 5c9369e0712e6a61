package chat

import (
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"pillion/engines/agent/tools"
	"pillion/engines/secret"
)

// plainRequest words a request to rewrite the selection for a model that takes no
// tools. Such models are small, and copy tags and line numbers into their answer,
// so its files are code blocks, like the answer that is wanted.
func plainRequest(viewer *tools.Viewer, a AskArgs, brief string) string {
	selected, err := viewer.Show(a.Path, a.Lines.First, a.Lines.Last)
	if err != nil {
		return "" // the brief will do
	}
	quoted, number := regexp.MustCompile(`(?ms)^<file path=("[^\n]*")>\n(.*?)^</file>\n`), regexp.MustCompile(`(?m)^\d+\t`)
	block := func(name, lines string) string {
		return fenced(strings.Trim(path.Ext(name), `."`), number.ReplaceAllString(lines, ""))
	}
	brief = quoted.ReplaceAllStringFunc(brief, func(file string) string {
		parts := quoted.FindStringSubmatch(file)
		return parts[1] + ":\n" + block(parts[1], parts[2])
	})
	wanted := block(selected.Path, selected.Text) + "Answer with the new version of just those lines, in one code block.\n"
	return secret.Hide(regexp.MustCompile(`(?m)^If you cannot call tools.*\n`).ReplaceAllLiteralString(brief, wanted))
}

// maxLeadIn is room for a fence and "Here is the new version:", in bytes.
const maxLeadIn = 60

// rewriteSelection serves a model that calls no tools: the one code block of
// its answer becomes the selected lines. The answer stays an answer if it has
// several, or if it explains at length and the model could have used a tool:
// the block is then an example.
func rewriteSelection(viewer *tools.Viewer, a AskArgs, answer string, hasTools bool) error {
	blocks := codeBlocks(answer)
	if len(blocks) != 1 || strings.TrimSpace(blocks[0]) == "" || hasTools && len(answer)-len(blocks[0]) > maxLeadIn {
		return nil
	}
	if file, err := viewer.Draft().Read(a.Path); err == nil && strings.Contains(blocks[0], secret.Redacted) && secret.Hide(file.Text) != file.Text {
		return errors.New("the selection holds a key, which the model was not shown, so its answer would destroy it; select other lines")
	}
	return viewer.ReplaceLines(a.Path, a.Lines.First, a.Lines.Last, blocks[0])
}

func codeBlocks(markdown string) (blocks []string) {
	source := []byte(markdown)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, ok := n.(*ast.FencedCodeBlock); ok && entering {
			blocks = append(blocks, string(block.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}
