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

// fromPDF prefers Poppler's pdftotext, which knows columns and more fonts.
func fromPDF(ctx context.Context, file []byte) (*Page, error) {
	cmd := exec.Command("pdftotext", "-enc", "UTF-8", "-eol", "unix", "-", "-")
	if cmd.Err != nil {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cmd = exec.Command(self, pdfHelper)
	}
	cmd.Stdin, cmd.Env = bytes.NewReader(file), secret.Environ()
	result, err := proc.Run(ctx, cmd, proc.Options{MaxOutput: MaxText})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return nil, fmt.Errorf("%w: the PDF is damaged, encrypted or too large: %s", ErrUnreadable, oneLine(proc.Tail(exit.Stderr, 200)))
	}
	text := strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(string(result.Stdout), "\f", "\n"), "\uFFFD"))
	switch {
	case err != nil:
		return nil, err
	case result.Truncated:
		return nil, fmt.Errorf("%w: the PDF has more than %d MiB of text", ErrUnreadable, MaxText>>20)
	case text == "":
		return nil, fmt.Errorf("%w: the PDF has no text; it may be a scan", ErrUnreadable)
	case isGibberish(text):
		return nil, fmt.Errorf("%w: the PDF's fonts do not say which letters they draw; pdftotext, if installed, knows more of them", ErrUnreadable)
	}
	return fromText(text, "text/plain"), nil
}

// isGibberish reports whether a text is mostly glyph numbers, and not letters.
func isGibberish(text string) bool {
	odd := 0
	for _, c := range text {
		if c == utf8.RuneError || c < ' ' && c != '\n' {
			odd++
		}
	}
	return odd*4 > utf8.RuneCountInString(text)
}

func exitHelper(problem any) {
	if problem != nil {
		fmt.Fprintln(os.Stderr, problem)
		os.Exit(1)
	}
	os.Exit(0)
}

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
	go func() {
		const tick = 50 * time.Millisecond
		var memory runtime.MemStats
		for range time.Tick(tick) {
			if runtime.ReadMemStats(&memory); memory.Sys > pdfMemory || spent.Add(int64(tick)) > int64(pdfTime) {
				exitHelper("a page takes more memory or time than the limit")
			}
		}
	}()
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
		if _, err := io.WriteString(out, t.text(page)+"\n\n"); err != nil {
			return err
		}
	}
	return nil
}
