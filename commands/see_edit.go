package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"pillion/commands/project"
	"pillion/engines/vision"
	"pillion/engines/vision/markup"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/text"
)

func init() {
	describe := func(r *ImageEditResult, _ string) Outcome { return proposed(r.Proposal, "") }
	declare(spec[ImageTextArgs, *ImageEditResult]{
		Verb:    Verb{Name: "insertImageText", Summary: "Propose inserting an image's text into a file", Fronts: LSP, Bare: "image", Kind: "see"},
		Resolve: (*ImageTextArgs).resolve, Run: InsertImageText, Describe: describe,
	})
	declare(spec[AltTextArgs, *ImageEditResult]{
		Verb:    Verb{Name: "writeAltText", Summary: "Propose alt text for a Markdown or HTML image", Fronts: LSP, Kind: "see"},
		Resolve: (*AltTextArgs).resolve, Run: WriteAltText, Describe: describe,
	})
}

func (a *ImageTextArgs) resolve(place project.Place) (title string, err error) {
	switch {
	case strings.TrimSpace(a.Image) == "":
		return "", errNoImage
	case place.Cursor.Path == "":
		return "", errors.New("open the file that the text is for")
	}
	a.Path, a.Line = place.Cursor.Path, place.Cursor.Line
	if c := place.Comment; c != nil {
		a.Line, a.Comment = c.Lines.Last, c.Source
	}
	return "The text of " + a.Image, nil
}

func (a *AltTextArgs) resolve(place project.Place) (title string, err error) {
	if place.Cursor.Path == "" || place.Lines == nil {
		return "", errors.New("pick this action on an image in a Markdown or HTML file")
	}
	a.Path, a.Line, a.Column = place.Cursor.Path, place.Cursor.Line, place.Cursor.Column
	return "Write alt text", nil
}

// ImageTextArgs says whose text to insert, and where.
type ImageTextArgs struct {
	Image   string            `json:"image"` // a path, a URL or "clipboard:"
	Path    string            `json:"-"`
	Line    int               `json:"-"` // from 1; the text goes below it, or at the top for 0
	Comment *proposal.Comment `json:"-"` // the request's source, which accepting removes
}

// AltTextArgs points at a Markdown or HTML image.
type AltTextArgs struct {
	Path   string `json:"-"`
	Line   int    `json:"-"` // from 1
	Column int    `json:"-"` // in bytes from 0; picks among a line's images
}

// ImageEditResult is an edit that was made from a picture.
type ImageEditResult struct {
	Proposal *proposal.Proposal `json:"proposal"`
}

// Markdown implements Result.
func (r *ImageEditResult) Markdown() string { return r.Proposal.Summary }

// InsertImageText proposes to insert the text that an image shows.
func InsertImageText(ctx context.Context, e *project.Env, a ImageTextArgs) (*ImageEditResult, error) {
	f, lines, err := linesToEdit(e, a.Path, a.Line)
	if err != nil {
		return nil, err
	}
	source := e.ImageNear(f.Path, a.Image)
	r, err := readForEdit(ctx, e, source, "Only the text is wanted. Keep its line breaks and indentation in ocr.full_text.")
	if err != nil {
		return nil, err
	}
	found := strings.Trim(printable(text.LF(r.Report.OCR.FullText)), "\n")
	if strings.TrimSpace(found) == "" {
		return nil, fmt.Errorf("%s gave no text for the image%s", r.Provider, bullets(r.Meta.Warnings))
	}
	e.WarnOfReading(r, "the text was read by OCR, which makes mistakes")
	edited := strings.Join(slices.Insert(lines, a.Line, found), "\n")
	summary := "Insert the text of " + path.Base(filepath.ToSlash(r.Image))
	return proposeText(ctx, e, f, edited, proposal.Meta{Summary: summary, Comment: a.Comment})
}

// WriteAltText proposes alt text for the image at a position.
func WriteAltText(ctx context.Context, e *project.Env, a AltTextArgs) (*ImageEditResult, error) {
	f, lines, err := linesToEdit(e, a.Path, a.Line)
	if err != nil {
		return nil, err
	}
	row, whole := max(a.Line, 1)-1, strings.Join(lines, "\n")
	offset := max(0, min(a.Column, len(lines[row])))
	for _, line := range lines[:row] {
		offset += len(line) + 1
	}
	img, ok := markup.ImageAt(whole, offset)
	if !ok {
		return nil, fmt.Errorf("there is no Markdown image or img tag on line %d of %s", a.Line, f.Path)
	}
	r, err := readForEdit(ctx, e, e.ImageNear(f.Path, img.Source),
		"The summary will be the picture's alt text: one plain sentence of under 125 characters "+
			`that does not start with "image of". Keep all else short.`)
	if err != nil {
		return nil, err
	}
	alt := strings.TrimSpace(printable(r.Report.Summary))
	if r.Provider == vision.Local || alt == "" {
		return nil, errors.New("alt text takes a model that sees, and none described the image" + bullets(r.Meta.Warnings))
	}
	e.WarnOfReading(r, "")
	summary := "Write alt text for " + path.Base(filepath.ToSlash(r.Image))
	return proposeText(ctx, e, f, img.WithAlt(whole, alt), proposal.Meta{Summary: summary})
}

// linesToEdit reads a file before the slow part of a job, so that what the user
// types meanwhile is merged when the proposal is accepted.
func linesToEdit(e *project.Env, path string, line int) (workspace.File, []string, error) {
	f, err := e.Workspace.NewDraft().Read(path)
	if err != nil {
		return f, nil, err
	}
	lines := strings.Split(text.LF(f.Text), "\n")
	switch {
	case f.Binary():
		return f, nil, fmt.Errorf("%s is not a text file", f.Path)
	case line < 0 || line > len(lines):
		return f, nil, fmt.Errorf("%s has no line %d", f.Path, line)
	}
	return f, lines, nil
}

// readForEdit reads one image. If every model fails it returns the local report,
// whose warnings say so.
func readForEdit(ctx context.Context, e *project.Env, source, prompt string) (*vision.Result, error) {
	seen, err := See(ctx, e, SeeArgs{Image: source, Prompt: prompt})
	if seen == nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	return seen.Readings[0].Result, nil
}

// proposeText stores the change from f to edited, which has "\n" endings.
func proposeText(ctx context.Context, e *project.Env, f workspace.File, edited string, meta proposal.Meta) (_ *ImageEditResult, err error) {
	after, d := f.Content, e.Workspace.NewDraft()
	after.Text, err = text.Restore(f.Text, edited)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	if err := d.Absorb([]workspace.Change{{Path: f.Path, Before: f.Content, After: after}}); err != nil {
		return nil, err
	}
	p, err := e.Propose(ctx, d, meta, nil)
	if p == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s already says just that", f.Path))
	}
	return &ImageEditResult{p}, err
}

// printable drops what a picture cannot show, and so no reviewer would see.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s)
}

func bullets(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return ":\n- " + strings.Join(items, "\n- ")
}
