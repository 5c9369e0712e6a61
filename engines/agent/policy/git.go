package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
)

// git is a reader that minds history, which holds the secret files that a
// shadow lacks. Their lines are taken out of a plain patch by its headers, so a
// patch passes only as git prints it, not filtered. A file passes only by name:
// nothing that lists the ids of blobs does.
func git(args []string, piped filter) ([]string, bool) {
	for len(args) > 0 && slices.Contains([]string{"--no-pager", "-P", "--no-optional-locks"}, args[0]) {
		args = args[1:]
	}
	if len(args) == 0 {
		return nil, false
	}
	sub, known := gitCommands()[args[0]]
	p, ok := sub.parse(args[1:])
	listsBlobs := slices.Contains(args, "--porcelain=v2") || slices.Contains(args, "--porcelain=2")
	if !known || !ok || listsBlobs || sub.reads != nil && !sub.reads(p) || sub.defeatsScrubbing(args[0], p, piped) {
		return nil, false
	}
	if args[0] == "grep" && !p.has("e") && len(p.operands) > 0 {
		p.operands = p.operands[1:]
	}
	paths := slices.Concat(p.operands, p.late)
	for _, arg := range paths {
		for i, c := range arg {
			if c == ':' {
				paths = append(paths, arg[i+1:]) // HEAD:.env, :0:.env
			}
		}
	}
	return paths, true
}

// gitCommand is one of git's commands. Either function may be nil.
type gitCommand struct {
	options
	reads    func(parsed) bool // whether it only reads, and only what it may
	scrubbed func(parsed) bool // whether it may print a secret, in a form that is scrubbed
}

// defeatsScrubbing reports whether a secret could come out in a form that is not recognised.
func (c gitCommand) defeatsScrubbing(name string, p parsed, piped filter) bool {
	reshaped := piped > keepsFirstLines || p.has("graph", "word-diff", "color-words", "relative", "z")
	if c.scrubbed != nil && c.scrubbed(p) && reshaped {
		return true
	}
	// An old version of any file may hold a private key, which is scrubbed by its lines.
	printsOldVersion := name == "blame" || name == "show" && slices.ContainsFunc(p.operands, namesFile().MatchString)
	return printsOldVersion && piped == rewrites
}

var gitCommands = sync.OnceValue(func() map[string]gitCommand {
	const (
		diffs = ` patch no-patch stat numstat shortstat summary name-only name-status cached staged quiet exit-code
			color no-color word-diff color-words unified ignore-all-space ignore-space-change find-renames no-renames
			merge-base relative no-ext-diff minimal patience histogram function-context diff-filter=`
		commits = ` oneline graph decorate no-decorate all branches tags remotes reverse first-parent merges no-merges follow
			abbrev-commit left-right count pretty format date= max-count= skip= since= until= after= before= author=
			committer= grep= regexp-ignore-case`
	)
	log := options{"#psuwbzin:S:G:L:U?M?C?", diffs + commits}
	patch := func(p parsed) bool { return p.has("p", "u", "patch", "U", "unified", "L") }
	patchByDefault := func(p parsed) bool {
		return patch(p) || !p.has("s", "no-patch", "stat", "numstat", "shortstat", "summary", "name-only", "name-status")
	}
	onlyFiles := func(p parsed) bool {
		return len(p.operands) > 0 && !slices.ContainsFunc(p.operands, func(arg string) bool { return !namesFile().MatchString(arg) })
	}
	verbose := func(p parsed) bool { return p.has("v") }
	listing := func(p parsed) bool { return len(p.operands) == 0 || p.has("list") }
	given := func(lines ...string) func(parsed) bool {
		return func(p parsed) bool { return slices.Contains(lines, strings.Join(p.operands, " ")) }
	}
	return map[string]gitCommand{
		"--version": {reads: given("")},
		"status":    {options{"sbvzu?", "short branch porcelain long ignored untracked-files"}, nil, verbose},
		"diff": {options{"psuwbzRU?M?C?", "check" + diffs}, func(p parsed) bool {
			return !p.has("check") || len(p.given) == 1 && len(p.operands) == p.escaped // it quotes added lines
		}, patchByDefault},
		"log":      {log, nil, patch},
		"show":     {log, nil, func(p parsed) bool { return patchByDefault(p) && (p.escaped > 0 || !onlyFiles(p)) }},
		"rev-list": {options: options{"#n:", commits}},
		"shortlog": {options: options{"#sne", "summary numbered email" + commits}},
		"blame":    {options: options{"eflnpstwL:M?C?", "porcelain line-porcelain show-email date="}},
		"grep": {options{"EFPiwvclLnhHoqIpWe:A:B:C:",
			"untracked ignore-case word-regexp line-number count name-only files-with-matches fixed-strings extended-regexp heading break",
		}, func(p parsed) bool { // only "--" tells a path from a revision
			unmarked := len(p.operands) - p.escaped
			return unmarked == 0 && (p.has("e") || p.escaped == 1) || unmarked == 1 && !p.has("e")
		}, nil},
		"ls-files": {options: options{"cdmoiz", "cached deleted modified others ignored exclude-standard full-name error-unmatch"}},
		"ls-tree":  {options{"drtz", "name-only"}, func(p parsed) bool { return p.has("name-only") }, nil},
		"cat-file": {options: options{"est", ""}},
		"rev-parse": {options: options{"q",
			"short verify quiet abbrev-ref symbolic-full-name show-toplevel show-prefix git-dir is-inside-work-tree",
		}},
		"describe":     {options: options{"", "tags always long all abbrev"}},
		"merge-base":   {options: options{"a", "all is-ancestor fork-point"}},
		"show-ref":     {options: options{"", "heads tags"}},
		"check-ignore": {options: options{"vq", "verbose"}},
		"branch":       {options{"arv", "list all remotes verbose show-current no-color contains= merged= no-merged= sort="}, listing, nil},
		"tag":          {options{"ln?", "list contains= points-at= sort="}, func(p parsed) bool { return listing(p) || p.has("l") }, nil},
		"remote":       {options{"v", ""}, given(""), verbose},
		"worktree":     {reads: given("list")},
		"reflog":       {options{"#n:", "oneline"}, given("", "show"), nil},
		// Before its subcommand, an option would make a stash.
		"stash": {reads: func(p parsed) bool { return p.escaped == 0 && given("list")(p) }},
	}
})

// namesFile matches REVISION:PATH, and no search for a commit such as :/fix.
var namesFile = lazyRegexp(`^[\w./~^-]*:[^/]`)

// repository says what git finds from dir upwards. own holds unless that is a
// repository around the workspace, whose other files git would show. plain holds
// unless ordinary files may spell a bare one, whose settings can name a program.
func (s Scope) repository(dir string) (own, plain bool) {
	if slices.ContainsFunc(s.Staged, func(staged string) bool { return strings.EqualFold(path.Base(staged), "HEAD") }) {
		return false, false
	}
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return workspace.Within(s.Root, dir), true
		}
		if info, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil && !info.IsDir() {
			return false, false
		}
		if dir == filepath.Dir(dir) {
			return true, true
		}
	}
}
