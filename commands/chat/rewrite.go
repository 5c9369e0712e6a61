package chat

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"pillion/engines/agent/tools"
	"pillion/engines/secret"
)

// maxLeadIn is room for a fence and "Here is the new version:", in bytes.
const maxLeadIn = 60

// mayRewrite reports whether an answer that calls no tool may be the selection's new text.
func (a *AskArgs) mayRewrite() bool {
	place := a.Place
	if place.Path == "" || place.Lines == nil || place.Comment != nil || a.readOnly() {
		return false
	}
	if p, ok := presetOf(a.Action); ok {
		return p.rewrites
	}
	return place.Selects && !plainlyAsks(a.Prompt)
}

// plainlyAsks reports whether a prompt is a question on its face. Many questions are not,
// so rewriteSelection also judges the answer.
func plainlyAsks(prompt string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(prompt)), " ")
	openers := []string{"what", "why", "how", "where", "when", "which", "is", "does", "explain", "describe", "review", "show"}
	return strings.ContainsAny(prompt, "?？") || slices.Contains(openers, first)
}

// rewriteSelection serves a model that calls no tools: the one code block of its answer
// becomes the selected lines, if it is a new version of them. Otherwise the answer stays
// an answer.
func rewriteSelection(viewer *tools.Viewer, a AskArgs, answer string, hasTools bool) error {
	blocks := codeBlocks(answer)
	if len(blocks) != 1 || strings.TrimSpace(blocks[0]) == "" {
		return nil
	}
	block, place := blocks[0], a.Place
	file, err := viewer.Draft().Read(place.Path)
	if err != nil {
		return err
	}
	lines := strings.SplitAfter(file.Text, "\n")
	selection := strings.Join(lines[min(place.Lines.First-1, len(lines)):min(place.Lines.Last, len(lines))], "")

	trimmed := strings.TrimSpace(answer)
	hasProse := !strings.HasPrefix(trimmed, "```") || !strings.HasSuffix(trimmed, "```")
	explains := len(answer)-len(block) > maxLeadIn
	switch {
	case hasTools && explains: // it could have used a tool
		return nil
	case usesSelection(selection, block, hasProse && a.Action == ""):
		return nil
	case hasProse && a.Action == "" && !isNewVersion(selection, block):
		return nil
	case strings.Contains(block, secret.Redacted) && secret.Hide(file.Text) != file.Text:
		return errors.New("the selection holds a key, which the model was not shown, so its answer would destroy it; select other lines")
	}
	return viewer.ReplaceLines(place.Path, place.Lines.First, place.Lines.Last, block)
}

// definitionPattern matches the head of a definition, and captures the name that it defines.
var definitionPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		modifiers = `^[ \t]*(?:(?:export|default|async|pub(?:\([a-z]+\))?|public|private|protected|static|final|local|unsafe) +)*`
		byKeyword = `(?:func(?: *\([^)]*\))?|def|fn|fun|function\*?|class|struct|type|interface|enum|sub) +(\w+)`
		assigned  = `(?:const|let|var) +(\w+)[^=\n]*= *(?:async +)?(?:function\b|\([^)\n]*\)[^=\n]*=>|\w+ *=>)`
		byShape   = `(?:[\w:<>\[\],]+[ *&]+)*(\w+) *\([^;\n]*\)[^;()\n]*(?:\{|\n[ \t]*\{)`
	)
	return regexp.MustCompile(`(?m)` + modifiers + `(?:` + byKeyword + `|` + assigned + `|` + byShape + `)`)
})

// definitions returns the names of the functions and types that code defines.
func definitions(code string) (names []string) {
	controlWords := []string{"if", "for", "while", "switch", "catch", "func", "function", "match"}
	for _, match := range definitionPattern().FindAllStringSubmatch(code, -1) {
		if name := match[1] + match[2] + match[3]; !slices.Contains(controlWords, name) {
			names = append(names, name)
		}
	}
	return names
}

// usesSelection reports whether block shows how to use what the selection defines: it names
// that without defining it or, in an answer with prose, repeats it and adds a call.
func usesSelection(selection, block string, hasProse bool) bool {
	defined := definitions(selection)
	if len(defined) == 0 {
		return false
	}
	name := defined[0]
	if !slices.Contains(definitions(block), name) {
		return slices.Contains(words(block), name)
	}
	addsCalls := strings.Count(block, name+"(") > strings.Count(selection, name+"(")
	return hasProse && addsCalls && strings.Contains(unspaced(block), unspaced(selection))
}

// isNewVersion reports whether block reads as an edit of the selection: it shares half its
// words with it, and is not a mere quotation from it.
func isNewVersion(selection, block string) bool {
	old, next := words(selection), words(block)
	if strings.Contains(unspaced(selection), unspaced(block)) {
		return false
	}
	shared := 0
	for _, word := range next {
		if _, found := slices.BinarySearch(old, word); found {
			shared++
		}
	}
	return 2*shared >= min(len(old), len(next))
}

func unspaced(code string) string { return strings.Join(strings.Fields(code), " ") }

// words returns the distinct names and numbers in code, sorted.
func words(code string) []string {
	all := strings.FieldsFunc(code, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return slices.Compact(all)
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
