package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// searcher is a program whose first operand is a pattern, unless an option
// gives that.
type searcher struct{ options }

var (
	grep = searcher{options{"#EFGPiywxvclLnbHhoqsaIrzZe:m:A:B:C:",
		`extended-regexp fixed-strings perl-regexp ignore-case word-regexp line-regexp invert-match count
		files-with-matches files-without-match line-number with-filename no-filename only-matching quiet no-messages
		text recursive null color colour context regexp= max-count= after-context= before-context= include= exclude=
		exclude-dir= binary-files=`}}
	ripgrep = searcher{options{"FPUiSswxvclnNbHIoqau0.pe:g:t:T:m:A:B:C:M:r:d:",
		`fixed-strings pcre2 multiline multiline-dotall ignore-case smart-case case-sensitive word-regexp line-regexp
			invert-match count count-matches files files-with-matches files-without-match line-number no-line-number column
			heading no-heading with-filename no-filename only-matching quiet no-messages text hidden no-ignore no-ignore-vcs
			null json vimgrep stats trim type-list version regexp= glob= iglob= type= type-not= max-count= after-context=
			before-context= context= max-columns= max-depth= max-filesize= replace= color= sort=`}}
)

func (s searcher) parse(args []string) (parsed, bool) {
	p, ok := s.options.parse(args)
	if len(p.operands) > 0 && !p.has("e", "regexp", "files") {
		p.operands = p.operands[1:]
	}
	return p, ok
}

func (s searcher) reads(args []string) ([]string, bool) {
	p, ok := s.parse(args)
	return slices.Concat(p.operands, p.late), ok
}

// descends returns the paths below which a proved read goes through every file.
func (c *classifier) descends(args []string) []string {
	var p parsed
	switch args[0] {
	case "git":
		if slices.Contains(args, "grep") {
			return []string{c.Root} // its paths are patterns
		}
		return nil
	case "grep", "egrep", "fgrep":
		p, _ = grep.parse(args[1:])
		if !p.has("r", "recursive") {
			return nil
		}
	case "rg":
		p, _ = ripgrep.parse(args[1:])
		if p.has("files") {
			return nil
		}
	default:
		return nil
	}
	if len(p.operands) == 0 {
		p.operands = []string{"."}
	}
	return slices.Concat(p.operands, p.late)
}

// noteSearch records the folders that a proved read searches.
func (c *classifier) noteSearch(args []string, dir string) {
	isGit := args[0] == "git"
	c.verdict.Git = c.verdict.Git || isGit
	for _, p := range c.descends(args) {
		folder, _ := resolve(dir, p)
		rel, err := filepath.Rel(c.Root, folder)
		rel = filepath.ToSlash(rel)
		if err != nil || !isDir(folder) {
			continue
		}
		c.verdict.Searched = union(c.verdict.Searched, rel)
		// A mirror links to .git, and so can hide nothing in there.
		c.require(!slices.Contains(strings.Split(strings.ToLower(rel), "/"), ".git"))
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil && !isGit {
			c.searchesRepository = true
		}
	}
}
