package page

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pillion/editors/testenv"
)

type corpusPage struct {
	URL  string `json:"url"`
	Want string `json:"articleBody"`
	html []byte
}

func loadCorpus(t testing.TB, set string) map[string]*corpusPage {
	dir := testenv.Corpus(t, filepath.Join("pages", set))
	var pages map[string]*corpusPage
	must(t, json.Unmarshal(value(os.ReadFile(filepath.Join(dir, "truth.json")))(t), &pages))
	for id, p := range pages {
		packed := value(os.ReadFile(filepath.Join(dir, id+".html.gz")))(t)
		p.html = value(io.ReadAll(value(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
	}
	return pages
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func value[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return v
	}
}

// rendered reads Markdown with an independent parser, and returns the text
// that a reader would see and the code blocks.
func rendered(markdown string) (plain string, listings []string) {
	source := []byte(markdown)
	var out strings.Builder
	tree := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if n.Type() == ast.TypeBlock {
			out.WriteByte('\n')
		}
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Text:
			if n.IsRaw() {
				out.Write(n.Value(source))
			} else {
				var escaped bytes.Buffer
				buffered := bufio.NewWriter(&escaped)
				goldmarkhtml.DefaultWriter.Write(buffered, n.Value(source))
				buffered.Flush()
				out.WriteString(html.UnescapeString(escaped.String()))
			}
			if n.SoftLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.FencedCodeBlock:
			listings = append(listings, string(n.Lines().Value(source)))
			out.Write(n.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return out.String(), listings
}

func (p *corpusPage) read(t testing.TB) *Page {
	return value(FromHTML(t.Context(), p.html, value(url.Parse(p.URL))(t)))(t)
}

// windows counts a text's runs of four words, the benchmarks' unit of overlap.
func windows(text string) (counts map[[4]string]int, total int) {
	words := strings.FieldsFunc(text, func(c rune) bool { return c != '_' && !isAlphanumeric(c) })
	counts = map[[4]string]int{}
	for ; total+4 <= len(words); total++ {
		counts[[4]string(words[total:])]++
	}
	return counts, total
}

func TestExtractionQuality(t *testing.T) {
	for set, bar := range map[string]float64{"articles": 0.969, "docs": 0.935} {
		t.Run(set, func(t *testing.T) {
			pages := loadCorpus(t, set)
			var precision, recall float64
			for _, p := range pages {
				plain, _ := rendered(p.read(t).Content)
				want, wanted := windows(p.Want)
				got, given := windows(plain)
				shared := 0
				for window, n := range got {
					shared += min(n, want[window])
				}
				precision += float64(shared) / float64(max(given, 1)*len(pages))
				recall += float64(shared) / float64(max(wanted, 1)*len(pages))
			}
			f1 := 2 * precision * recall / (precision + recall)
			t.Logf("F1 %.3f, precision %.3f, recall %.3f", f1, precision, recall)
			if f1 < bar {
				t.Errorf("F1 is below %.3f", bar)
			}
		})
	}
}

// A <pre> whose own text has its line ends must come out as exactly that text.
// In one that lays its lines out with elements, the text may lack line ends and
// have line numbers; nothing else may differ.
func TestCodeBlocksSurvive(t *testing.T) {
	exact, laid, total := 0, 0, 0
	sameLines := func(code, source string) bool {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Trim(code, "\n")), "\n", `\n?\d*`)
		return len(code) < 2*len(source)+9 && regexp.MustCompile(`^\d*`+pattern+`[\n\d]*$`).MatchString(source)
	}
	for _, p := range loadCorpus(t, "docs") {
		_, listings := rendered(p.read(t).Content)
		for pre := range value(html.Parse(bytes.NewReader(p.html)))(t).Descendants() {
			if pre.DataAtom != atom.Pre {
				continue
			}
			source, laidOut := "", false
			for n := range pre.Descendants() {
				switch {
				case n.Type == html.TextNode && n.Parent.DataAtom != atom.Style && n.Parent.DataAtom != atom.Button:
					source += n.Data
				case n.DataAtom == atom.Br:
					source += "\n"
				}
				class := attr(n, "class")
				laidOut = laidOut || n.DataAtom == atom.Div || class == "line"
			}
			if strings.TrimSpace(source) == "" {
				continue
			}
			total++
			switch source = strings.Trim(source, "\n"); {
			case slices.ContainsFunc(listings, func(code string) bool { return strings.Trim(code, "\n") == source }):
				exact++
			case laidOut && slices.ContainsFunc(listings, func(code string) bool { return sameLines(code, source) }):
				laid++
			}
		}
	}
	t.Logf("of %d code blocks, %d equal their element's text, and %d more but for line ends and numbers", total, exact, laid)
	if (exact+laid)*100 < total*98 {
		t.Error("that is less than 98%")
	}
}

// BenchmarkMedianPage reports the median time from HTML to Markdown, and its
// ratio to parsing alone.
func BenchmarkMedianPage(b *testing.B) {
	for _, set := range []string{"articles", "docs"} {
		b.Run(set, func(b *testing.B) {
			pages := loadCorpus(b, set)
			var whole, parsing []time.Duration
			for b.Loop() {
				for _, p := range pages {
					start := time.Now()
					p.read(b)
					middle := time.Now()
					value(html.Parse(bytes.NewReader(p.html)))(b)
					whole, parsing = append(whole, middle.Sub(start)), append(parsing, time.Since(middle))
				}
			}
			slices.Sort(whole)
			slices.Sort(parsing)
			median := whole[len(whole)/2].Seconds()
			b.ReportMetric(median*1000, "ms/median-page")
			b.ReportMetric(median/parsing[len(parsing)/2].Seconds(), "x-parse")
		})
	}
}
