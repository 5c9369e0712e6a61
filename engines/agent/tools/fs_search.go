package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/engines/prose"
	"pillion/workspace/grep"
)

// The limits of one search.
const (
	maxHits    = 100
	maxContext = 20
)

func searchSubject(raw json.RawMessage) string {
	args := readArguments(raw)
	return cmp.Or(args.optional("query"), args.optional("glob"))
}

func (f fileTools) search(ctx context.Context, raw json.RawMessage) (Result, error) {
	args := readArguments(raw)
	q := grep.Query{
		Pattern: args.optional("query"),
		Glob:    args.optional("glob"),
		Context: min(args.count("context"), maxContext),
	}
	path := cmp.Or(args.optional("path"), ".")
	switch {
	case args.err != nil:
		return Result{}, args.err
	case q.Pattern == "" && q.Glob == "":
		return Result{}, errors.New("give a query to find lines, or a glob to list files")
	}
	d, path, err := f.reach(ctx, path)
	if err != nil {
		return Result{}, err
	}
	// With context, fewer hits fill the same room.
	noun, limit := "hit", min(maxHits, maxListed/(2*q.Context+1))
	if q.Pattern == "" {
		noun, limit = "file", maxListed
	}
	q.Path, q.Limit = path, limit
	found, err := grep.Search(ctx, d, q)
	if err != nil {
		return Result{}, err
	}
	if d != f.draft {
		for i, h := range found.Hits {
			found.Hits[i].Path = d.Workspace().Abs(h.Path)
		}
	}

	var b strings.Builder
	writeHits(&b, found.Hits, q.Context > 0)
	note := prose.Count(len(found.Hits), noun)
	switch {
	case found.Cut:
		fmt.Fprintf(&b, "[cut at %s; narrow the query, path or glob]\n", note)
		note = "over " + note
	case len(found.Hits) == 0:
		b.WriteString("[no match]\n")
	}
	writeLeftOut(&b, found)
	return Result{Text: b.String(), Note: note}, nil
}

// writeHits prints as grep does: "path:3:text" for a hit, "path-4-text" for its context, and "--" at a gap.
func writeHits(b *strings.Builder, hits []grep.Hit, withContext bool) {
	printed := 0 // the last line of the current file that has been printed
	for i, h := range hits {
		if h.Line == 0 {
			b.WriteString(h.Path + "\n")
			continue
		}
		sameFile := i > 0 && hits[i-1].Path == h.Path
		if !sameFile {
			printed = 0
		}
		first := h.Line - len(h.Before)
		if withContext && i > 0 && (!sameFile || first > printed+1) {
			b.WriteString("--\n")
		}
		after := h.After
		if i+1 < len(hits) && hits[i+1].Path == h.Path {
			after = after[:min(len(after), hits[i+1].Line-h.Line-1)]
		}
		for k, line := range slices.Concat(h.Before, []string{h.Text}, after) {
			switch number := first + k; {
			case number == h.Line:
				fmt.Fprintf(b, "%s:%d:%s\n", h.Path, number, line)
			case number > printed:
				fmt.Fprintf(b, "%s-%d-%s\n", h.Path, number, line)
			}
		}
		printed = h.Line + len(after)
	}
}

// writeLeftOut says what was not searched. What is merely ignored is worth a line only when nothing was found.
func writeLeftOut(b *strings.Builder, found grep.Result) {
	const most = 3
	for _, why := range slices.Sorted(maps.Keys(found.LeftOut)) {
		if why == grep.Ignored && len(found.Hits) > 0 {
			continue
		}
		paths := found.LeftOut[why]
		fmt.Fprintf(b, "[not searched (%s): %s", why, strings.Join(paths[:min(len(paths), most)], ", "))
		if len(paths) > most {
			fmt.Fprintf(b, " and %d more", len(paths)-most)
		}
		if why == grep.Ignored || why == grep.Repository || why == grep.Link {
			b.WriteString("; give one as path to search it")
		}
		b.WriteString("]\n")
	}
}
