package local

import (
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
	vt "pillion/engines/vision/visiontest"
)

func describe(t *testing.T, img image.Image, language string) (*report.Report, []string, error) {
	p, err := picture.Parse(vt.PNG(img))
	if err != nil {
		t.Fatal(err)
	}
	return Describe(t.Context(), p, language)
}

func screenshot() image.Image {
	return vt.Screenshot(640, 320, "Build failed", "The linker could not find the symbol.", "Run the tests again after 15 minutes.")
}

func TestTesseractReadsAScreenshot(t *testing.T) {
	testenv.Need(t, Program)
	r, warnings, err := describe(t, screenshot(), "eng")
	if err != nil || warnings != nil {
		t.Fatal(warnings, err)
	}
	want := []report.Region{
		{Type: "heading", ReadingOrder: 1, Text: "Build failed"},
		{Type: "paragraph", ReadingOrder: 2, Text: "The linker could not find the symbol.\nRun the tests again after 15 minutes."},
	}
	if diff := cmp.Diff(want, r.Layout.Regions); diff != "" {
		t.Error(diff)
	}
	if r.Summary != "A 640x320 PNG image with 3 lines of text." || len(r.OCR.Lines) != 3 || r.Uncertainty[0] != NoModel {
		t.Errorf("%+v", r)
	}
	if _, _, err := describe(t, vt.Filled(8, 8, color.White), "klingon"); err == nil || !strings.Contains(err.Error(), "klingon") {
		t.Errorf("a language that is not installed: %v", err)
	}
}

func TestTextIsReadOnPanelsAndButtonsOfAnyColour(t *testing.T) {
	testenv.Need(t, Program)
	img := vt.Filled(640, 240, color.White)
	panels := []struct {
		text       string
		at         image.Rectangle
		paper, ink color.Color
	}{
		{"Dashboard", image.Rect(0, 0, 150, 240), color.Gray{40}, color.Gray{160}},
		{"Deployment failed", image.Rect(180, 10, 640, 46), color.White, color.Black},
		{"seven minutes ago", image.Rect(180, 60, 640, 96), color.White, color.Gray{165}},
		{"Retry", image.Rect(180, 130, 280, 166), color.RGBA{9, 105, 218, 255}, color.White},
		{"Approve", image.Rect(320, 130, 430, 166), color.RGBA{45, 164, 78, 255}, color.White},
	}
	for _, p := range panels {
		draw.Draw(img, p.at, image.NewUniform(p.paper), image.Point{}, draw.Src)
		vt.Text{X: p.at.Min.X + 20, Y: p.at.Min.Y + 24, Size: 16, Color: p.ink, Lines: []string{p.text}}.Draw(img)
	}
	r, _, err := describe(t, img, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range panels {
		if strings.Count(r.OCR.FullText, p.text) != 1 {
			t.Errorf("%q is not once in %q", p.text, r.OCR.FullText)
		}
	}
}

func TestCodeOnADarkScreenKeepsItsIndentation(t *testing.T) {
	testenv.Need(t, Program)
	code := []string{"for name in names:", "    if name not in seen:", "        yield name and more", "return the result"}
	img := vt.Filled(480, 160, color.Gray{30})
	vt.Text{X: 20, Y: 40, Size: 16, Color: color.Gray{220}, Mono: true, Lines: code}.Draw(img)
	r, _, err := describe(t, img, "")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, line := range r.OCR.Lines {
		got = append(got, line.Text)
	}
	if diff := cmp.Diff(code, got); diff != "" {
		t.Error(diff)
	}
}

func TestWithoutTesseract(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	r, warnings, err := describe(t, screenshot(), "")
	if err != nil || !slices.Equal(warnings, []string{"no text was read: tesseract is not on PATH"}) {
		t.Fatal(warnings, err)
	}
	if r.Summary != "A 640x320 PNG image. Its text was not read." ||
		!slices.Equal(r.Visual.DominantColors[:2], []string{"#ffffff", "#1e64c8"}) {
		t.Errorf("%+v", r)
	}
}

func TestAScrollBarIsNotText(t *testing.T) {
	testenv.Need(t, "sh")
	dir := t.TempDir()
	const tsv = `4\t1\t1\t1\t1\t0\t2537\t13\t16\t86\t-1\t\n5\t1\t1\t1\t1\t1\t2537\t13\t16\t86\t0.0\tquay\n` +
		`5\t1\t1\t1\t1\t2\t2532\t9\t28\t17\t72.8\t>\n` +
		`4\t1\t2\t1\t1\t0\t62\t72\t485\t60\t-1\t\n5\t1\t2\t1\t1\t1\t62\t72\t282\t60\t96.7\tSales\n` +
		`5\t1\t2\t1\t1\t2\t366\t76\t181\t56\t41.2\t1,204\n`
	if err := os.WriteFile(filepath.Join(dir, Program), []byte("#!/bin/sh\nprintf '"+tsv+"'"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	r, _, err := describe(t, vt.Filled(8, 8, color.White), "")
	if err != nil {
		t.Fatal(err)
	}
	doubts := strings.Join(r.Uncertainty, " ")
	if r.OCR.FullText != "Sales 1,204" || !strings.Contains(doubts, "left out (1)") || !strings.HasSuffix(doubts, ": 1,204") {
		t.Errorf("%q: %s", r.OCR.FullText, doubts)
	}
}

func TestATallScreenshotIsReadWholeAtFullSize(t *testing.T) {
	testenv.Need(t, Program)
	if scale := ocrScale(&picture.Picture{Format: picture.PNG, Width: 750, Height: 60000}); scale < 1 {
		t.Errorf("scaled by %v", scale)
	}
	// Doubled, it is past tesseract's limit, and the second line is where a cut would fall.
	img, want := vt.Filled(240, 17000, color.White), []string{"The first line", "The middle line", "The last line"}
	for i, y := range []int{40, 3005, 16960} {
		vt.Text{X: 20, Y: y, Size: 16, Color: color.Black, Lines: want[i : i+1]}.Draw(img)
	}
	r, _, err := describe(t, img, "")
	if err != nil || r.OCR.FullText != strings.Join(want, "\n\n") {
		t.Errorf("%+v, %v", r, err)
	}
}
