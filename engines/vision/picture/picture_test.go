package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	vt "pillion/engines/vision/visiontest"
)

var (
	red  = color.RGBA{255, 0, 0, 255}
	blue = color.RGBA{0, 0, 255, 255}
)

// flag is 64x32 and blue, with a red top left quarter. The files in testdata
// are of it too, written and tagged by libwebp and libheif.
func flag() *image.RGBA {
	img := vt.Filled(64, 32, blue)
	draw.Draw(img, image.Rect(0, 0, 32, 16), image.NewUniform(red), image.Point{}, draw.Src)
	return img
}

func redCorner(img image.Image) (corners string) {
	b := img.Bounds()
	for name, at := range map[string]image.Point{"top left": {2, 2}, "top right": {b.Dx() - 3, 2}, "bottom left": {2, b.Dy() - 3},
		"bottom right": {b.Dx() - 3, b.Dy() - 3}} {
		if r, _, b, _ := img.At(at.X, at.Y).RGBA(); r > b {
			corners += name
		}
	}
	return corners
}

func fit(t testing.TB, data []byte, l Limits) []Part {
	t.Helper()
	p, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	parts, err := p.Fit(l)
	if err != nil {
		t.Fatal(err)
	}
	return parts
}

func decoded(t testing.TB, part Part) image.Image {
	t.Helper()
	img, format, err := image.Decode(bytes.NewReader(part.Data))
	if err != nil || "image/"+format != part.MediaType() {
		t.Fatalf("%s decodes as %q: %v", part.MediaType(), format, err)
	}
	return img
}

func everything() Limits {
	return Limits{Edge: 2000, Bytes: 1 << 20, Formats: []Format{GIF, WebP, HEIC}}
}

// tagged returns the flag in every format, with Location wherever it can hide.
func tagged(t testing.TB) map[string][]byte {
	secret := []byte(vt.Location)
	plain := vt.PNG(flag())
	var asGIF, asBMP, asTIFF bytes.Buffer
	frame := image.NewPaletted(flag().Rect, color.Palette{red, blue})
	draw.Draw(frame, frame.Rect, flag(), image.Point{}, draw.Src)
	if gif.EncodeAll(&asGIF, &gif.GIF{Image: []*image.Paletted{frame, image.NewPaletted(frame.Rect, frame.Palette)},
		Delay: []int{1, 1}}) != nil ||
		bmp.Encode(&asBMP, flag()) != nil || tiff.Encode(&asTIFF, flag(), nil) != nil {
		t.Fatal("cannot encode")
	}
	files := map[string][]byte{
		"animated.png": slices.Concat(plain[:33], vt.Chunk("acTL", make([]byte, 8)), vt.Chunk("eXIf", vt.EXIF(1)), plain[33:len(plain)-12],
			vt.Chunk("tEXt", secret), vt.Chunk("prVt", secret), plain[len(plain)-12:], secret),
		"flag.jpg": append(vt.WithSegment(vt.WithSegment(vt.WithEXIF(vt.JPEG(flag()), 1), 0xfe, secret), 0xed, secret),
			vt.WithEXIF(vt.JPEG(flag()), 1)...),
		"animated.gif": slices.Concat(asGIF.Bytes()[:13], []byte{0x21, 0xfe, byte(len(secret))}, secret, []byte{0}, asGIF.Bytes()[13:], secret),
		"flag.bmp":     append(asBMP.Bytes(), secret...),
		"flag.tiff":    append(asTIFF.Bytes(), secret...),
	}
	for _, name := range []string{"lossy.webp", "lossless.webp", "alpha.webp", "animated.webp", "flag.heic"} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil || !bytes.Contains(data, secret) {
			t.Fatalf("%s is not tagged: %v", name, err)
		}
		files[name] = data
	}
	return files
}

// wantClean checks that the flag is sent within the limits, and without its location.
func wantClean(t *testing.T, p *Picture, limits Limits) {
	t.Helper()
	parts, err := p.Fit(limits)
	if p.Format == HEIC && limits.Formats == nil {
		if err == nil || !strings.Contains(err.Error(), "HEIC") {
			t.Errorf("HEIC for a vendor that does not take it: %v", err)
		}
		return
	}
	if err != nil || len(parts) != 1 || bytes.Contains(parts[0].Data, []byte(vt.Location)) {
		t.Fatalf("%d parts, with the location or %v", len(parts), err)
	}
	if f := parts[0].Format; f != PNG && f != JPEG && !slices.Contains(limits.Formats, f) {
		t.Errorf("sent as %s", f)
	}
	if p.Format != HEIC && redCorner(decoded(t, parts[0])) != "top left" {
		t.Error("the picture changed")
	}
}

func TestEveryFormatLosesItsMetadata(t *testing.T) {
	for name, data := range tagged(t) {
		t.Run(name, func(t *testing.T) {
			original := slices.Clone(data)
			p, err := Parse(data)
			if err != nil || p.Width != 64 || p.Height != 32 && p.Format != HEIC || p.Animated != strings.HasPrefix(name, "animated") {
				t.Fatalf("%+v, %v", p, err)
			}
			wantClean(t, p, everything())
			wantClean(t, p, Portable())
			if img, err := p.Pixels(64, 32); p.Format != HEIC && (err != nil || img.RGBAAt(2, 2).R < 250 || img.RGBAAt(2, 2).G > 5) {
				t.Errorf("red is %v: %v", img.At(2, 2), err)
			}
			if !bytes.Equal(data, original) {
				t.Error("the caller's bytes changed")
			}
		})
	}
}

func TestAPictureThatFitsIsNotDecoded(t *testing.T) {
	screenshot, photo := vt.PNG(vt.Screenshot(1280, 800, "Title")), vt.JPEG(flag())
	for _, c := range [][2][]byte{{screenshot, screenshot}, {vt.WithEXIF(photo, 1), photo}} {
		p, err := Parse(c[0])
		if err != nil {
			t.Fatal(err)
		}
		p.decode = nil
		if parts, err := p.Fit(Portable()); err != nil || !bytes.Equal(parts[0].Data, c[1]) {
			t.Errorf("the %s was not passed through: %v", p.Format, err)
		}
	}
}

func TestOrientation(t *testing.T) {
	for orientation, want := range map[int]string{
		1: "64x32 top left", 2: "64x32 top right", 3: "64x32 bottom right", 4: "64x32 bottom left",
		5: "32x64 top left", 6: "32x64 top right", 7: "32x64 bottom right", 8: "32x64 bottom left", 9: "64x32 top left",
	} {
		plain := vt.PNG(flag())
		for _, data := range [][]byte{vt.WithEXIF(vt.JPEG(flag()), orientation),
			slices.Concat(plain[:33], vt.Chunk("eXIf", vt.EXIF(orientation)), plain[33:])} {
			img := decoded(t, fit(t, data, Portable())[0])
			if got := fmt.Sprintf("%dx%d %s", img.Bounds().Dx(), img.Bounds().Dy(), redCorner(img)); got != want {
				t.Errorf("%s with orientation %d: got %s, want %s", Sniff(data), orientation, got, want)
			}
		}
	}
}

func TestFitStaysWithinLimits(t *testing.T) {
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"a thin strip", vt.PNG(vt.Filled(20, 9000, red)), "7 PNG 20x1368"},
		{"a long page", vt.PNG(vt.Screenshot(800, 12000, "Title")), "9 PNG 800x1418"},
		{"two monitors", vt.PNG(vt.Filled(3900, 600, red)), "3 PNG 1364x600"},
		{"a dense screen", vt.PNG(vt.Filled(2100, 1260, red)), "1 PNG 2000x1200"},
		{"too many bytes once in base64", vt.PNG(vt.Noise(1230, 1230)), "1 JPEG 1230x1230"},
		{"a photo on its side", vt.WithEXIF(vt.JPEG(vt.Filled(2400, 1800, red)), 6), "1 JPEG 1176x1568"},
	} {
		parts := fit(t, c.data, Portable())
		size := decoded(t, parts[0]).Bounds().Size()
		got := fmt.Sprintf("%d %s %dx%d", len(parts), parts[0].Format, size.X, size.Y)
		if got != c.want || len(parts[0].Data) > Portable().Bytes {
			t.Errorf("%s: got %s in %d bytes, want %s", c.name, got, len(parts[0].Data), c.want)
		}
	}
	if part := fit(t, vt.PNG(vt.Noise(400, 400)), Limits{Edge: 2000, Bytes: 20_000})[0]; len(part.Data) > 20_000 {
		t.Errorf("%d bytes", len(part.Data))
	}
}

func TestTilesCoverThePictureAndOverlap(t *testing.T) {
	for _, width := range []int{1, 20, 800, 1569, 3000} {
		for height := 2001; height < 200_000; height += height/7 + 1 {
			cut := (&Picture{Format: PNG, Width: width, Height: height}).planFor(Portable())
			covered := overlap
			for i := range cut.tiles {
				tile := cut.tile(i)
				if tile.Min.Y != covered-overlap || tile.Dx() != cut.width || tile.Empty() || max(tile.Dx(), tile.Dy()) > 2000 {
					t.Fatalf("%dx%d: tile %d is %v", width, height, i, tile)
				}
				covered = tile.Max.Y
			}
			if covered != cut.height || cut.tiles > maxTiles || cut.tiles*cut.bytes > allTiles {
				t.Fatalf("%dx%d: %+v", width, height, cut)
			}
		}
	}
}

func TestTransparencyDoesNotHideTheDrawing(t *testing.T) {
	for _, ink := range []color.Gray{{0}, {255}} {
		img := image.NewNRGBA(image.Rect(0, 0, 8, 8))
		img.Set(4, 4, ink)
		p, _ := Parse(vt.PNG(img))
		if flat, err := p.Pixels(8, 8); err != nil || flat.RGBAAt(4, 4).R != ink.Y || flat.RGBAAt(0, 0).R != 255-ink.Y {
			t.Errorf("ink %v: %v", ink, err)
		}
	}
}

func TestASmallFirstFrameIsNotStretched(t *testing.T) {
	var file bytes.Buffer
	frame := image.NewPaletted(image.Rect(4, 4, 8, 8), color.Palette{red})
	err := gif.EncodeAll(&file, &gif.GIF{Image: []*image.Paletted{frame}, Delay: []int{0}, Config: image.Config{Width: 8, Height: 8}})
	if err != nil {
		t.Fatal(err)
	}
	if got := redCorner(decoded(t, fit(t, file.Bytes(), Portable())[0])); got != "bottom right" {
		t.Errorf("red is at the %s", got)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	png, photo := vt.PNG(flag()), vt.JPEG(vt.Noise(64, 64))
	flipped := slices.Clone(png)
	flipped[50] ^= 1
	for want, data := range map[string][]byte{
		"it is empty":                       {},
		"first bytes are not those of PNG":  []byte("BMW sales were up in the spring"),
		"a web page":                        []byte("<!DOCTYPE html><html><svg>"),
		"Git LFS pointer":                   []byte("version https://git-lfs.github.com/spec/v1\n"),
		"AVIF is not supported":             []byte("\x00\x00\x00\x1cftypavif"),
		"60000x60000 pixels is past":        vt.Claiming(60000, 60000),
		"not a readable PNG file: it ends":  png[:len(png)-20],
		"IDAT chunk is damaged":             flipped,
		"not a readable JPEG file: it ends": photo[:len(photo)/2],
		"not a readable HEIC file: it ends": tagged(t)["flag.heic"][:700],
		"limit of 64 MiB":                   make([]byte, MaxFileSize+1),
	} {
		if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := jpeg.Decode(bytes.NewReader(fit(t, photo[:len(photo)-2], Portable())[0].Data)); err != nil {
		t.Errorf("a whole JPEG without its end marker: %v", err)
	}
}

// Stripping never panics, is done in one pass, and leaves the pixels alone.
func FuzzStrip(f *testing.F) {
	for _, data := range tagged(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil || p.Width*p.Height > 1<<16 {
			return
		}
		again, err := Parse(p.data)
		if err != nil || !bytes.Equal(again.data, p.data) {
			t.Fatalf("stripping again changed the file: %v", err)
		}
		_, _ = p.Fit(Portable())
		if p.Format != PNG && p.Format != GIF {
			return
		}
		if before, err := p.decode(bytes.NewReader(data)); err == nil {
			after, err := p.decode(bytes.NewReader(p.data))
			if err != nil || !before.Bounds().Empty() && !bytes.Equal(vt.PNG(before), vt.PNG(after)) {
				t.Fatalf("the pixels changed: %v", err)
			}
		}
	})
}

func TestALongScreenshotStaysLegibleOrSaysSo(t *testing.T) {
	for _, c := range []struct {
		width, height, least int
		loss                 bool
	}{
		{1920, 3800, 1567, false}, {2880, 5600, 1567, false}, {1280, 12000, 1280, false},
		{1280, 50000, 959, false}, {750, 60000, 562, false}, {750, 150000, 290, true},
	} {
		p := &Picture{Format: PNG, Width: c.width, Height: c.height}
		if cut := p.planFor(Portable()); cut.width < c.least || (p.Loss(Portable()) != "") != c.loss {
			t.Errorf("%+v: %+v, %q", c, cut, p.Loss(Portable()))
		}
	}
}

func TestAFaxIsNotItsNegative(t *testing.T) {
	for photometric, want := range []uint8{255, 0} {
		// A row of eight zeros in Group 4, then a directory that is followed by another.
		file := []byte("II*\x00\x0c\x00\x00\x00\x80\x08\x00\x80\x07\x00")
		for _, tag := range [][2]int{{256, 8}, {257, 1}, {258, 1}, {tagCompression, 4}, {tagPhotometric, photometric}, {273, 8}, {279, 4}} {
			file = append(file, byte(tag[0]), byte(tag[0]>>8), 3, 0, 1, 0, 0, 0, byte(tag[1]), 0, 0, 0)
		}
		p, err := Parse(append(file, 12, 0, 0, 0))
		if err != nil {
			t.Fatal(err)
		}
		if img, err := p.Pixels(8, 1); err != nil || img.RGBAAt(0, 0).R != want || !p.Animated {
			t.Errorf("photometric %d: %v, %v, more pages: %v", photometric, img, err, p.Animated)
		}
	}
}
