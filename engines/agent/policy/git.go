package policy

import (
	"slices"
	"strings"
	"sync"
)

func git(args []string) ([]string, bool) {
	for len(args) > 0 && (args[0] == "--no-pager" || args[0] == "-P" || args[0] == "--no-optional-locks") {
		args = args[1:]
	}
	if len(args) == 0 || gitReaders()[args[0]] == nil {
		return nil, false
	}
	paths, ok := gitReaders()[args[0]](args[1:])
	for _, arg := range paths {
		if _, path, inRevision := strings.Cut(arg, ":"); inRevision {
			paths = append(paths, path) // HEAD:.env
		}
	}
	return paths, ok
}

var gitReaders = sync.OnceValue(func() map[string]reader {
	const (
		diffs = ` patch no-patch stat numstat shortstat summary raw name-only name-status cached staged check quiet exit-code
			color no-color word-diff color-words unified ignore-all-space ignore-space-change find-renames no-renames
			merge-base relative no-ext-diff minimal patience histogram function-context diff-filter=`
		commits = ` oneline graph decorate no-decorate all branches tags remotes reverse first-parent merges no-merges follow
			abbrev-commit left-right count pretty format date= max-count= skip= since= until= after= before= author=
			committer= grep= regexp-ignore-case`
	)
	log := files("#psuwbzin:S:G:L:U?M?C?", diffs+commits)
	listing := func(p parsed) bool { return len(p.operands) == 0 || p.has("list") }
	return map[string]reader{
		"--version": exactly(""),
		"status":    files("sbvzu?", "short branch porcelain long ignored untracked-files"),
		"diff":      files("psuwbzRU?M?C?", diffs),
		"log":       log, "show": log, "rev-list": log,
		"shortlog": files("#sne", "summary numbered email"+commits),
		"blame":    files("eflnpstwL:M?C?", "porcelain line-porcelain show-email date="),
		"grep": searcher("EFPiwvclLnhHoqIpWe:A:B:C:",
			"cached untracked ignore-case word-regexp line-number count name-only files-with-matches fixed-strings extended-regexp heading break", "e"),
		"ls-files":     files("cdmoisuz", "cached deleted modified others ignored stage unmerged exclude-standard full-name error-unmatch"),
		"ls-tree":      files("dlrtz", "name-only long full-tree"),
		"cat-file":     files("epst", ""),
		"rev-parse":    files("q", "short verify quiet abbrev-ref symbolic-full-name show-toplevel show-prefix git-dir is-inside-work-tree"),
		"describe":     files("", "tags always long all abbrev"),
		"merge-base":   files("a", "all is-ancestor fork-point"),
		"show-ref":     files("", "heads tags"),
		"check-ignore": files("vq", "verbose"),
		"branch":       when("arv", "list all remotes verbose show-current no-color contains= merged= no-merged= sort=", listing),
		"tag":          when("ln?", "list contains= points-at= sort=", func(p parsed) bool { return listing(p) || p.has("l") }),
		"remote":       exactly("", "-v"),
		"stash":        exactly("list", "show", "show -p"),
		"worktree":     exactly("list"),
		"reflog":       when("#n:", "oneline", func(p parsed) bool { return len(p.operands) == 0 || slices.Equal(p.operands, []string{"show"}) }),
	}
})
