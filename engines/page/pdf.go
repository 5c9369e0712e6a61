package page

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strings"

	"github.com/ledongthuc/pdf"

	"pillion/engines/proc"
	"pillion/engines/secret"
)

// maxPDFStream bounds the drawing instructions of one page. The library holds
// about sixty bytes for each glyph in them.
const maxPDFStream = 4 << 20

// fromPDF prefers Poppler's pdftotext, which knows columns and more fonts.
func fromPDF(ctx context.Context, file []byte) (*Page, error) {
	text, err := popplerText(ctx, file)
	if errors.Is(err, exec.ErrNotFound) {
		text, err = builtinText(ctx, file)
	}
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: the PDF is damaged, encrypted or too large: %w", ErrUnreadable, err)
	case text == "":
		return nil, fmt.Errorf("%w: the PDF has no text; it may be a scan", ErrUnreadable)
	}
	return fromText(text, "text/plain"), nil
}

func popplerText(ctx context.Context, file []byte) (string, error) {
	cmd := exec.Command("pdftotext", "-enc", "UTF-8", "-eol", "unix", "-", "-")
	cmd.Stdin, cmd.Env = bytes.NewReader(file), secret.Environ()
	result, err := proc.Run(ctx, cmd, proc.Options{MaxOutput: MaxText})
	return strings.ReplaceAll(string(result.Stdout), "\f", "\n"), err
}

// builtinText runs the library, which can be neither cancelled within a page
// nor kept from panicking, on a goroutine that it can leave behind.
func builtinText(ctx context.Context, file []byte) (string, error) {
	var text strings.Builder
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- fmt.Errorf("%v", p)
			}
		}()
		done <- writePages(ctx, &text, file)
	}()
	select {
	case err := <-done:
		return text.String(), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func writePages(ctx context.Context, out *strings.Builder, file []byte) error {
	doc, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	for i := 1; i <= doc.NumPage() && ctx.Err() == nil; i++ {
		page := doc.Page(i)
		if page.V.IsNull() {
			break
		}
		if streamSize(page.V.Key("Contents")) > maxPDFStream || out.Len() > MaxText {
			return fmt.Errorf("page %d unpacks past the limit", i)
		}
		writeGlyphs(out, page.Content().Text)
		out.WriteString("\n\n")
	}
	return nil
}

// streamSize measures a stream or an array of them, up to just past the limit.
func streamSize(v pdf.Value) (size int64) {
	if v.Kind() == pdf.Stream {
		size, _ = io.Copy(io.Discard, io.LimitReader(v.Reader(), maxPDFStream+1))
	}
	for i := 0; i < v.Len() && size <= maxPDFStream; i++ {
		if part := v.Index(i); part.Kind() == pdf.Stream {
			size += streamSize(part)
		}
	}
	return size
}

// writeGlyphs finds the words and lines by position, since many PDFs hold no
// space characters.
func writeGlyphs(out *strings.Builder, glyphs []pdf.Text) {
	var last pdf.Text
	for _, g := range glyphs {
		if g.S == "\n" || g.S == "" {
			continue
		}
		size := max(math.Abs(g.FontSize), 1)
		switch down := math.Abs(last.Y - g.Y); {
		case last.S == "":
		case down > 1.8*size:
			out.WriteString("\n\n")
		case down > 0.6*size:
			out.WriteByte('\n')
		case g.X-(last.X+last.W) > 0.15*size && g.S != " " && last.S != " ":
			out.WriteByte(' ')
		}
		out.WriteString(g.S)
		last = g
	}
}
