package fit

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Block is a piece of code in a reply.
type Block struct {
	Code     string
	Language string
	// Label is the text around the block's start, where models name its file.
	Label string
	// Open says that the reply ends inside the block.
	Open bool
}

var fileTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<file\b([^>\n]*)>\n(.*?)</file>`) })

// Blocks returns the code of a reply: its fenced blocks, or else what it has in <file> tags,
// or else all of it from its first import or definition.
func Blocks(reply string) (blocks []Block) {
	source := []byte(reply)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if fenced, ok := n.(*ast.FencedCodeBlock); ok && entering && fenced.Lines().Len() > 0 {
			blocks = append(blocks, blockOf(fenced, source))
		}
		return ast.WalkContinue, nil
	})
	if len(blocks) > 0 {
		return blocks
	}
	for _, groups := range fileTag().FindAllStringSubmatch(reply, -1) {
		blocks = append(blocks, Block{Label: groups[1], Code: groups[2]})
	}
	if len(blocks) > 0 {
		return blocks
	}
	return unfenced(reply)
}

// unfenced returns the code of a reply that marks none, if it has a definition of several lines.
func unfenced(reply string) []Block {
	parts := outline(dialect{comment: "//"}.split(reply))
	isCode := func(p part) bool { return p.defines() && len(p.body) > 1 && strings.ContainsAny(codeOf(p.body), "({=") }
	if !slices.ContainsFunc(parts, isCode) {
		return nil
	}
	start := slices.IndexFunc(parts, func(p part) bool { return p.kind != statement })
	return []Block{{Code: join(flatten(parts[start:])), Label: join(flatten(parts[:start])), Open: true}}
}

var alternative = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(?:or|alternatively|another (?:way|option|approach)|if you (?:prefer|would rather))\b`)
})

// IsAlternative reports whether the reply offers the block in place of an earlier one.
func (b Block) IsAlternative() bool { return alternative().MatchString(b.Label) }

func blockOf(fenced *ast.FencedCodeBlock, source []byte) Block {
	lines := fenced.Lines()
	b := Block{Code: string(lines.Value(source)), Language: strings.ToLower(string(fenced.Language(source)))}
	b.Open = strings.TrimSpace(string(source[lines.At(lines.Len()-1).Stop:])) == ""

	above := slices.Collect(strings.Lines(strings.ReplaceAll(string(source[:lines.At(0).Start]), "\n\n", "\n")))
	b.Label = strings.Join(above[max(len(above)-2, 0):], "")
	if first, _, _ := strings.Cut(b.Code, "\n"); len(strings.Fields(first)) <= 3 && !strings.ContainsAny(first, `'(;`) {
		b.Label += first
	}
	return b
}

// languages gives the extensions of the files that a block's language can be meant for.
var languages = map[string]string{
	"python py python3":                      "py pyi",
	"go golang":                              "go",
	"javascript js jsx typescript ts tsx":    "js jsx mjs cjs ts tsx mts cts html vue svelte",
	"sh bash zsh shell console powershell":   "sh bash zsh ps1",
	"json":                                   "json jsonc",
	"output":                                 "",
	"yaml yml":                               "yaml yml",
	"rust java c cpp csharp ruby php kotlin": "rs java c h cc cpp hpp cs rb php kt",
}

func (b Block) suits(file string) bool {
	extension := dialectOf(file).extension
	if b.Language == "diff" || b.Language == "patch" {
		return IsDiff(file, b.Code) || extension == "diff" || extension == "patch"
	}
	for names, extensions := range languages {
		if slices.Contains(strings.Fields(names), b.Language) {
			return slices.Contains(strings.Fields(extensions), extension)
		}
	}
	return true
}

// File is a file that a reply may be for. The text of a new one is empty.
type File struct{ Path, Text string }

// Target returns the index of the file that a block is for, or -1. That is the one whose name heads it, or else
// the one that has most of its definitions, or else a new one, or else one that its label mentions, or else the first.
func (b Block) Target(files []File) int {
	best, bestRank := -1, []int(nil)
	for i, f := range files {
		if !b.suits(f.Path) {
			continue
		}
		d := dialectOf(f.Path)
		ours := names(outline(d.split(f.Text)))
		shared := slices.DeleteFunc(names(outline(d.split(b.Code))), func(name string) bool { return !slices.Contains(ours, name) })
		rank := []int{b.mentions(f.Path, heading), len(shared), -min(len(f.Text), 1), b.mentions(f.Path, len(b.Label))}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = i, rank
		}
	}
	return best
}

// heading is the most words of a line that only names a file.
const heading = 4

// Split cuts a block that has the code of several files into one for each. A file's code starts at a comment that names it.
// In a block with no heading, a definition that only one file has is that file's.
func (b Block) Split(files []File) (blocks []Block) {
	target := b.Target(files)
	if target < 0 || len(files) == 1 || dialectOf(files[target].Path).flat || IsDiff(files[target].Path, b.Code) {
		return []Block{b}
	}
	d := dialectOf(files[target].Path)
	isHeaded := b.mentions(files[target].Path, heading) > 0
	code := make([]string, len(files))
	for _, p := range outline(d.split(b.Code)) {
		if first := p.lines()[0]; first.isComment() {
			if i := slices.IndexFunc(files, func(f File) bool { return Block{Label: first.text}.mentions(f.Path, heading) > 0 }); i >= 0 {
				target, isHeaded = i, true
			}
		}
		home := target
		defines := func(f File) bool { return b.suits(f.Path) && slices.Contains(names(outline(d.split(f.Text))), p.name) }
		if i := slices.IndexFunc(files, defines); i >= 0 && !isHeaded && p.defines() && !defines(files[target]) {
			home = i
		}
		code[home] += join(flatten([]part{p}))
	}
	for i, f := range files {
		if code[i] != "" {
			blocks = append(blocks, Block{Code: strings.TrimLeft(code[i], "\n"), Language: b.Language, Label: f.Path})
		}
	}
	return blocks
}

// mentions returns 2 if a line of the label, of at most that many words, has the file's path, and 1 if it has its name.
func (b Block) mentions(file string, mostWords int) (found int) {
	for l := range strings.Lines(b.Label) {
		all := strings.FieldsFunc(l, func(r rune) bool { return !isWord(r) && !strings.ContainsRune("./-", r) })
		has := func(name string) bool { return slices.Contains(all, name) || slices.Contains(all, name+".") }
		switch {
		case len(all) > mostWords:
		case has(file):
			return 2
		case has(path.Base(file)):
			found = 1
		}
	}
	return found
}

// IsFileName reports whether a word looks like the name of a source file or a document, unlike os.path or Node.js.
func IsFileName(word string) bool {
	d, name := dialectOf(word), path.Base(word)
	isProduct := d.extension == "js" && name[:1] != strings.ToLower(name[:1])
	isKnown := !d.flat || slices.Contains(strings.Fields("md txt json yml yaml toml html css sql"), d.extension)
	return isKnown && !isProduct && len(name) > len(d.extension)+1
}

var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *\d+(?:\t|[:|] ?| |$)`) })

// unwrapped returns code without what models copy from the way in which they were shown a file:
// its name, tags and line numbers.
func unwrapped(file, old, code string) string {
	isWrapping := func(l string) bool {
		l = strings.TrimSpace(l)
		isTag := strings.HasPrefix(l, "<file ") || l == "</file>"
		name := strings.Trim(l, `#/*<!->:" `)
		return (isTag || name == file || name == path.Base(file)) && !strings.Contains(old, l)
	}
	lines := slices.DeleteFunc(strings.Split(strings.TrimRight(code, "\n"), "\n"), isWrapping)
	isBare := func(l string) bool { return strings.TrimSpace(l) != "" && !lineNumber().MatchString(l) }
	isNumbered := len(lines) > 0 && !slices.ContainsFunc(lines, isBare) && slices.ContainsFunc(strings.Split(old, "\n"), isBare)
	// Data may start with numbers of its own.
	if isNumbered && (!dialectOf(file).flat || strings.HasPrefix(lines[0], "1\t")) {
		for i, l := range lines {
			lines[i] = lineNumber().ReplaceAllString(l, "")
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// Language returns the name by which models know a file's language in a code fence.
func Language(file string) string {
	extension := dialectOf(file).extension
	usual := map[string]string{"py": "python", "js": "javascript", "ts": "typescript", "rs": "rust", "rb": "ruby", "md": "markdown"}
	return cmp.Or(usual[extension], extension)
}
