package page

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pillion/editors/testenv"
)

// pdfOf makes a one-page PDF with the given drawing instructions. They can use
// the plain font F, the two-byte fonts Wide and Unmapped, and the form X.
func pdfOf(content string) string {
	stream := func(dict, data string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", dict, len(data), data)
	}
	const wide = "/Type/Font/Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</W[1[500]2 3 700]>>]"
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R" +
			"/Resources<</Font<</F 5 0 R/Wide<<" + wide + "/ToUnicode 6 0 R>>/Unmapped<<" + wide + ">>>>/XObject<</X 7 0 R>>>>>>",
		stream("", content),
		"<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
		stream("", "1 begincodespacerange <0000> <FFFF> endcodespacerange 3 beginbfchar <0001> <FB01> <0002> <006E> <0003> <732B> endbfchar"),
		stream("/Subtype/Form/BBox[0 0 600 800]", "BT /F 12 Tf (form) Tj ET"),
	}
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, len(file))
}

// As TeX does, this spaces its words by position alone.
const twoLines = "BT /F 12 Tf 50 700 Td [(Hello)-400(wor)10(ld)] TJ 0 -14 Td (Next line) Tj ET"

func TestPDF(t *testing.T) {
	check := func(t *testing.T) {
		p := value(Reader{Guard: loopback}.Read(t.Context(), serve(t, reply("application/octet-stream", pdfOf(twoLines)))))(t)
		if p.Content != "Hello world\nNext line" {
			t.Errorf("got %q", p.Content)
		}
		listing := "BT /F 10 Tf 50 700 Td (def f\\(\\):) Tj 24 -12 Td (if  x:) Tj 24 -12 Td (go) Tj ET"
		if got := value(fromPDF(t.Context(), []byte(pdfOf(listing))))(t).Content; got != "def f():\n    if  x:\n        go" {
			t.Errorf("the listing is %q", got)
		}
		t.Run("printed by a browser", checkPrintedPDFs)
		if _, err := fromPDF(t.Context(), []byte(pdfOf("0 0 m"))); err == nil || !strings.Contains(err.Error(), "no text") {
			t.Errorf("a PDF without text: %v", err)
		}
	}
	t.Run("pdftotext", func(t *testing.T) {
		testenv.Need(t, "pdftotext")
		check(t)
	})
	t.Run("built in", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		check(t)
	})
}

func checkPrintedPDFs(t *testing.T) {
	for name, want := range map[string]string{
		"cjk.pdf":  "日本語の文章です。一二三人日月。中文测试文本。한국어 텍스트\n\nمرحبا بالعالم\n\ncafé naïve",
		"code.pdf": "Pears 40\n\ndef f():\n    if x:\n        return 1\n    return 2\n\nsecond page",
	} {
		file := value(os.ReadFile(filepath.Join(testenv.Corpus(t, "files"), name)))(t)
		if got := value(fromPDF(t.Context(), file))(t).Content; !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestRightToLeftKeepsNumbers(t *testing.T) {
	if got := inReadingOrder("a םולש Go 1.26 רפס."); got != "a ספר Go 1.26 שלום." {
		t.Errorf("got %q", got)
	}
}

func FuzzPDFTables(f *testing.F) {
	f.Add("beginbfrange <01> <03> <0041> <04> <05> [<0061> <D83DDE42>] endbfrange beginbfchar <06> <0020> endbfchar")
	f.Add("<line yMin=\"1\">\n<word xMin=\"1\" xMax=\"9\">a</word>\n<line yMin=\"2\">\n<word xMin=\"9\" xMax=\"17\">ש</word>\n</page>")
	f.Fuzz(func(t *testing.T, source string) {
		for _, text := range parseCMap(source) {
			if !utf8.ValidString(text) {
				t.Errorf("not UTF-8: %q", text)
			}
		}
		if text := fromBoxes(source); len(text) > maxIndent*len(source) {
			t.Errorf("%d bytes became %d", len(source), len(text))
		}
	})
}

func TestBuiltInPDFReader(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for name, c := range map[string]struct{ file, want string }{
		"glyphs placed one by one": {pdfOf("BT /Wide 10 Tf [<0001>] TJ 5 0 Td <0002> Tj 12 0 Td <0003> Tj ET"), "fin 猫"},
		"text in a form":           {pdfOf("q 1 0 0 1 0 99 cm /X Do Q /X Do"), "form\n\nform"},
		"a turned page":            {pdfOf("0 1 -1 0 0 0 cm " + twoLines), "Hello world\nNext line"},
		"lines by leading":         {pdfOf("Q BT /F 12 Tf 14 TL (a) Tj T* (b) Tj (c) ' ET"), "a\nb\nc"},
		"a font with no letters":   {pdfOf("BT /Unmapped 10 Tf <000100020003> Tj ET"), "error: which letters they draw; install Poppler"},
		"a missing page":           {strings.Replace(pdfOf(twoLines), "/Count 1", "/Count 2", 1), "error: page 2 is missing"},
		"cut short":                {pdfOf(twoLines)[:200], "error: damaged"},
		"an array with no end":     {pdfOf("BT [(a) 1"), "error: PDF"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := fromPDF(t.Context(), []byte(c.file))
			if cause, fails := strings.CutPrefix(c.want, "error: "); fails {
				if !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), cause) {
					t.Errorf("got %v, want %q", err, cause)
				}
			} else if got := value(p, err)(t).Content; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// However a PDF is damaged, it gives text or an error that says so.
func FuzzPDF(f *testing.F) {
	whole := pdfOf(twoLines + " /X Do BT /Wide 9 Tf <00010002> Tj ET")
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		file := []byte(whole)
		file[random.IntN(len(file))] = file[random.IntN(len(file))]
		f.Add(file)
	}
	f.Setenv("PATH", f.TempDir())
	f.Fuzz(func(t *testing.T, file []byte) {
		p, err := fromPDF(t.Context(), file)
		if err != nil && !errors.Is(err, ErrUnreadable) || err == nil && !utf8.ValidString(p.Content) {
			t.Errorf("%v, %v", p, err)
		}
	})
}
