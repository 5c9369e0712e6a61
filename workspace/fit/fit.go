// Package fit puts the code in a model's reply into a file. It is for models that cannot
// quote what they replace, and answer with a new version of a function or of the whole file.
//
// Both texts are cut into parts by their indentation: imports, variables, functions, classes
// and other statements. A part of the reply replaces the part of the same name, or is added.
// Three rules hold throughout:
//
//   - What the reply leaves out stays, unless the request says to remove it.
//   - A line that was only re-spaced stays as it was, and so does a comment that was dropped.
//   - Examples, and changes to functions that the request has nothing to do with, are left out.
//
// Prose, markup and data have no parts, and are fitted line by line. The package does no I/O,
// and all its texts have "\n" endings.
package fit

import (
	"errors"
	"go/format"
	"slices"
	"strings"

	"pillion/workspace/text"
)

// Result is a file with a reply fitted into it.
type Result struct {
	Text string
	// Revises says that something which the file had was changed. Without it, the reply only adds.
	Revises bool
	// AddsNamed says that a definition was added whose name the request has.
	AddsNamed bool
	// Slips names the definitions whose changes were left out as beside the request.
	Slips []string
}

// ErrNoPlace says that nothing shows where the code belongs.
var ErrNoPlace = errors.New("the code has no clear place in the file")

// ErrUnfinished says that the code leaves a bracket or a block open.
var ErrUnfinished = errors.New("the code is unfinished")

type fitter struct {
	dialect
	wording
	level   string   // one level of the file's indentation
	removed []string // the names that the request says to remove
	slips   []string
	revises bool
}

// Code returns the text of a file with code from a reply in it. An empty file takes the code whole.
func Code(file, old, code string, r Request) (Result, error) {
	if bare, ok := strings.CutPrefix(old, text.BOM); ok {
		result, err := Code(file, bare, code, r)
		result.Text = text.BOM + result.Text
		return result, err
	}
	code = unwrapped(file, old, code)
	if strings.TrimSpace(old) == "" {
		return Result{Text: code}, nil
	}
	if IsDiff(file, code) && !IsDiff(file, old) {
		var ok bool
		if code, ok = patched(old, code); !ok {
			return Result{Text: old}, ErrNoPlace
		}
	}
	f := &fitter{dialect: dialectOf(file), wording: r.wording()}
	lines, reply := f.split(old), f.split(code)
	_, reply = cut(reply, line.blank)
	f.level, f.removed = step(lines), removedBy(r.Text, outline(lines))

	fit := f.fitCode
	if f.flat {
		fit = f.fitFlat
	}
	fitted, err := fit(lines, reply)
	if err != nil {
		return Result{Text: old}, err
	}
	edited := text.EndLike(old, join(fitted))
	if f.extension == "go" {
		edited = formattedLike(old, edited)
	}
	known := f.definedAnywhere(lines)
	isNewAndNamed := func(name string) bool { return f.names(name) && !slices.Contains(known, name) }
	addsNamed := slices.ContainsFunc(f.definedAnywhere(fitted), isNewAndNamed)
	return Result{Text: edited, Revises: f.revises, AddsNamed: addsNamed, Slips: f.slips}, nil
}

func (f *fitter) fitCode(old, reply []line) ([]line, error) {
	if all(old, func(l line) bool { return singleSpaced(l) == l }) { // the file aligns nothing with spaces
		for i, l := range reply {
			reply[i] = singleSpaced(l)
		}
	}
	if slices.Equal(straightened(old), old) {
		reply = straightened(reply)
	}
	if !slices.ContainsFunc(old, isProse) {
		reply = slices.DeleteFunc(reply, isProse)
	}
	old, reply = f.followRename(old, reply)
	ours, theirs := outline(old), outline(reply)
	if fitted, ok := f.fitFragment(old, theirs); ok {
		return f.finished(old, outline(fitted), theirs)
	}
	if endsAtOpenBlock(reply) {
		return nil, ErrUnfinished
	}
	placed := f.intoNests(ours, theirs)
	placed = f.intoClasses(ours, placed)
	placed = f.intoGroups(ours, placed)
	placed = slices.DeleteFunc(placed, func(p part) bool { return f.isStray(p) && f.counterpart(ours, theirs, p) < 0 })
	return f.finished(old, f.merge(ours, placed, ""), theirs)
}

// finished returns the lines of merged, the new version of old, with the exports and imports that it needs.
// It fails if the reply has left the file broken.
func (f *fitter) finished(old []line, merged, reply []part) ([]line, error) {
	ours := outline(old)
	merged = f.withExports(ours, merged)
	merged = f.withImports(ours, merged, reply)
	fitted := slices.Concat(flatten(merged), old[len(flatten(ours)):])
	if unclosed(fitted) > max(unclosed(old), 0) {
		return nil, ErrUnfinished
	}

	// An outline can be wrong, since it comes from no parser. No definition may be lost to that.
	kept := f.definedAnywhere(fitted)
	for _, name := range f.definedAnywhere(slices.DeleteFunc(slices.Clone(old), func(l line) bool { return l.indent() != "" })) {
		if !slices.Contains(kept, name) && !f.removes(name) {
			return nil, ErrNoPlace
		}
	}
	return fitted, nil
}

// definedAnywhere returns the names of all lines that read as the head of a definition, strings and comments notwithstanding.
func (f *fitter) definedAnywhere(lines []line) (found []string) {
	for _, l := range lines {
		p := part{body: []line{{text: l.text, classes: strings.Repeat(string(inCode), len(l.text))}}}
		p.identify()
		if p.defines() {
			found = append(found, p.name)
		}
	}
	return found
}

// singleSpaced closes the doubled spaces that small models scatter through code.
func singleSpaced(l line) line {
	for at := len(strings.TrimRight(l.code(), " ")) - 2; at > len(l.indent()); at-- {
		if l.text[at-1:at+1] == "  " && l.classes[at-1] == inCode && l.classes[at] == inCode {
			l = l.spliced(at, at+1, "")
		}
	}
	return l
}

// formattedLike formats Go code, if the old code was formatted.
func formattedLike(old, code string) string {
	formatted, err := format.Source([]byte(code))
	if before, _ := format.Source([]byte(old)); err != nil || string(before) != old {
		return code
	}
	return string(formatted)
}
