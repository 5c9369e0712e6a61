package commands

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"pillion/workspace"
)

// rewriteSelection serves a model that calls no tools: the one code block of
// its answer becomes the selected lines. With several it is not plain which is
// meant, and the answer stays an answer.
func rewriteSelection(draft *workspace.Draft, a AskArgs, answer string) error {
	blocks := codeBlocks(answer)
	if len(blocks) != 1 || strings.TrimSpace(blocks[0]) == "" {
		return nil
	}
	return draft.ReplaceLines(a.Path, a.Lines.First, a.Lines.Last, blocks[0])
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
