package page

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"

	"pillion/engines/proc"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

// pdfHelper is the argument that turns this program into a filter from PDF to
// text. On a damaged file the library may panic, loop or allocate without end,
// so it gets a process of its own, and an editor's sidecar survives it.
const pdfHelper = "--internal-pdf-to-text"

// What the helper may spend on one page.
const (
	pdfMemory = 512 << 20
	pdfTime   = 10 * time.Second
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == pdfHelper {
		// On a goroutine of its own, since init holds the main thread.
		go func() { exitHelper(filterPDF(os.Stdout, os.Stdin)) }()
		select {}
	}
}

// maxBoxes bounds the output of pdftotext, which takes about a hundred bytes for each word.
const maxBoxes = 16 * MaxText

// fromPDF prefers Poppler's pdftotext, which knows columns and more fonts. It is
// asked for the places of the words, since its plain output has no indentation.
func fromPDF(ctx context.Context, file []byte) (*Page, error) {
	cmd := exec.Command("pdftotext", "-bbox-layout", "-enc", "UTF-8", "-", "-")
	hasPoppler := cmd.Err == nil
	remedy := ""
	if !hasPoppler {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cmd = exec.Command(self, pdfHelper)
		remedy = "; install Poppler's pdftotext, which reads more PDFs"
	}
	cmd.Stdin = bytes.NewReader(file)
	cmd.Env = secret.Environ()
	result, err := proc.Run(ctx, cmd, proc.Options{MaxOutput: maxBoxes})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		cause := oneLine(proc.Tail(exit.Stderr, 200))
		return nil, fmt.Errorf("%w: the PDF is damaged, encrypted or too large: %s%s", ErrUnreadable, cause, remedy)
	}
	if err != nil {
		return nil, err
	}
	text := string(result.Stdout)
	if hasPoppler {
		text = fromBoxes(text)
	}
	text = strings.Trim(strings.ToValidUTF8(text, "\uFFFD"), "\n")
	unknown := unknownGlyphs(text)
	switch {
	case result.Truncated || len(text) > MaxText:
		return nil, fmt.Errorf("%w: the PDF has more than %d MiB of text", ErrUnreadable, MaxText>>20)
	case text == "":
		return nil, fmt.Errorf("%w: the PDF has no text; it may be a scan", ErrUnreadable)
	case unknown*10 > utf8.RuneCountInString(text):
		return nil, fmt.Errorf("%w: the PDF's fonts do not say which letters they draw%s", ErrUnreadable, remedy)
	}
	p := FromText(text)
	if unknown > 0 {
		p.Notes = append(p.Notes, prose.Count(unknown, "character")+" of the PDF could not be read"+remedy)
	}
	return p, nil
}

// unknownGlyphs counts the characters that are glyph numbers, and not letters.
func unknownGlyphs(text string) int {
	count := 0
	for _, c := range text {
		if c == utf8.RuneError || c < ' ' && c != '\n' {
			count++
		}
	}
	return count
}

// exitHelper ends the helper process, and reports a problem if there is one.
func exitHelper(problem any) {
	if problem != nil {
		fmt.Fprintln(os.Stderr, problem)
		os.Exit(1)
	}
	os.Exit(0)
}

// enforceLimits ends the helper once it has used too much memory, or spent too long on the current page.
func enforceLimits(spent *atomic.Int64) {
	const tick = 50 * time.Millisecond
	var memory runtime.MemStats
	for range time.Tick(tick) {
		runtime.ReadMemStats(&memory)
		if memory.Sys > pdfMemory || spent.Add(int64(tick)) > int64(pdfTime) {
			exitHelper("a page takes more memory or time than the limit")
		}
	}
}

// filterPDF writes the text of a PDF. It returns an error, or what the library panicked with.
func filterPDF(out io.Writer, in io.Reader) (problem any) {
	defer func() {
		if p := recover(); p != nil {
			problem = p
		}
	}()
	file, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	var spent atomic.Int64 // on the current page
	go enforceLimits(&spent)
	doc, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	t := typesetter{fonts: map[string]*pdfFont{}}
	for i := range doc.NumPage() {
		spent.Store(0)
		page := doc.Page(i + 1)
		if page.V.IsNull() {
			return fmt.Errorf("page %d is missing", i+1)
		}
		if _, err := io.WriteString(out, t.text(page)); err != nil {
			return err
		}
	}
	return nil
}
