package compare

import (
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/kovidgoyal/imaging"

	"pillion/engines/vision/picture"
	vt "pillion/engines/vision/visiontest"
)

var (
	button = image.Rect(40, 200, 200, 240)
	blue   = color.RGBA{0x1e, 0x64, 0xc8, 0xff}
	green  = color.RGBA{0x1e, 0xa0, 0x50, 0xff}
)

// form draws a title, a line of text and a button, moved right by shift pixels.
func form(height, shift int, background, fill color.Color, line string) *image.RGBA {
	img := vt.Filled(640, height, background)
	vt.Text{X: 40 + shift, Y: 70, Size: 36, Color: color.Black, Lines: []string{"Sign in"}}.Draw(img)
	vt.Text{X: 40 + shift, Y: 150, Size: 16, Color: color.Black, Lines: []string{line}}.Draw(img)
	draw.Draw(img, button.Add(image.Pt(shift, 0)), image.NewUniform(fill), image.Point{}, draw.Src)
	return img
}

func compared(t testing.TB, reference, actual []byte) *Result {
	t.Helper()
	want, err := picture.Parse(reference)
	if err != nil {
		t.Fatal(err)
	}
	got, err := picture.Parse(actual)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Pictures(want, got)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestWhatAPersonOverlooksIsOverlooked(t *testing.T) {
	page := form(400, 0, color.White, blue, "Use your email")
	for name, reference := range map[string][]byte{
		"the same":          vt.PNG(page),
		"one pixel aside":   vt.PNG(form(400, 1, color.White, blue, "Use your email")),
		"more empty page":   vt.PNG(form(900, 0, color.White, blue, "Use your email")),
		"twice the density": vt.PNG(imaging.Resize(page, 1280, 800, imaging.Linear)),
		"a JPEG":            vt.JPEG(page),
	} {
		if r := compared(t, reference, vt.PNG(page)); r.Score < 0.97 {
			t.Errorf("%s: %s", name, r.Text())
		}
	}
}

func TestDifferencesAreFound(t *testing.T) {
	reference := vt.PNG(form(400, 0, color.White, blue, "Use your email"))
	for name, c := range map[string]struct {
		actual    image.Image
		within    image.Rectangle // holds the largest region
		colours   string
		low, high float64
	}{
		"a colour":     {form(400, 0, color.White, green, "Use your email"), button, "#1e64c8 #1ea050", 0.3, 0.7},
		"a word":       {form(400, 0, color.White, blue, "Use your phone"), image.Rect(95, 130, 165, 160), "", 0.9, 0.999},
		"a background": {form(400, 0, color.Gray{0xf3}, blue, "Use your email"), image.Rect(0, 0, 640, 400), "#ffffff #f3f3f3", 0, 0.1},
		"a blank page": {vt.Filled(640, 400, color.White), button, "#1e64c8 #ffffff", 0, 0.2},
		"a short page": {form(180, 0, color.White, blue, "Use your email"), button, "#1e64c8 #ffffff", 0.3, 0.7},
	} {
		r := compared(t, reference, vt.PNG(c.actual))
		if r.Score < c.low || r.Score > c.high {
			t.Errorf("%s: %s", name, r.Text())
			continue
		}
		first := r.Regions[0]
		if !first.Bounds().In(c.within) || c.colours != "" && first.Expected+" "+first.Actual != c.colours {
			t.Errorf("%s: %s", name, r.Text())
		}
	}
}

func BenchmarkPictures(b *testing.B) {
	reference := vt.PNG(vt.Screenshot(1280, 4000, "Before", "one line"))
	actual := vt.PNG(vt.Screenshot(1280, 3000, "After", "another line"))
	for b.Loop() {
		compared(b, reference, actual)
	}
}
