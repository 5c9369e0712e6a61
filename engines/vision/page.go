package vision

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"pillion/engines/browser"
	"pillion/engines/vision/compare"
	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
)

// Page is what the browser reported of a page beside its screenshot.
type Page struct {
	URL           string   `json:"url"` // after redirects
	Title         string   `json:"title"`
	Status        int      `json:"status"`
	Width         int      `json:"width"` // of the screenshot
	Height        int      `json:"height"`
	ConsoleErrors []string `json:"consoleErrors"`
	// Refused lists the hosts that the page was kept from.
	Refused []string `json:"refused,omitempty"`
	// Screenshot is a PNG.
	Screenshot []byte `json:"-"`

	elements browser.Elements
}

// IsPagePath reports whether a file is named like a web page.
func IsPagePath(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".html", ".htm", ".xhtml":
		return true
	}
	return false
}

// Render returns the screenshot of a page as the image of that name.
func Render(ctx context.Context, b browser.Browser, name string, request browser.Request) (*Image, error) {
	request.Screenshot = true
	page, err := b.Render(ctx, request)
	if err != nil {
		return nil, &sourceError{name, explainBlocked(err)}
	}
	shot, err := picture.Parse(page.Screenshot)
	if err != nil {
		return nil, &sourceError{name, err}
	}
	// Whatever its address, a page may show what others wrote.
	img := &Image{Picture: shot, Name: name, Untraced: true, Page: &Page{
		URL: page.URL, Title: page.Title, Status: page.Status, Width: shot.Width, Height: shot.Height,
		ConsoleErrors: append([]string{}, page.Errors...), Refused: page.Refused, Screenshot: page.Screenshot, elements: page.Elements,
	}}
	if page.Status >= 400 {
		img.Notes = append(img.Notes, fmt.Sprintf("the server answered %d", page.Status))
	}
	if page.Unsettled {
		img.Notes = append(img.Notes, "the page was still loading or changing")
	}
	if page.Width > shot.Width {
		img.Notes = append(img.Notes, fmt.Sprintf("the content is %d px wide, and overflows the window", page.Width))
	}
	if page.Height > shot.Height {
		img.Notes = append(img.Notes, fmt.Sprintf("the page is %d px high, and only its top is shown", page.Height))
	}
	return img, nil
}

// Window returns the size at which to render a page that is compared with a
// reference, which may be nil. A width of zero is taken from the reference.
// Zero in the result means the browser's default.
func Window(width int, reference *Image) (int, int) {
	const (
		widestScreen  = 2000 // a wider mock-up has two pixels for each of the page's
		tallestScreen = 1400 // a taller one shows a page that scrolls
	)
	if reference == nil {
		return width, 0
	}
	natural := reference.Width
	if natural > widestScreen {
		natural /= 2
	}
	width = cmp.Or(width, min(max(natural, browser.MinWidth), browser.MaxWidth))
	height := reference.Height * width / reference.Width
	if height > tallestScreen {
		return width, 0
	}
	return width, height
}

// Compare measures where the image differs from a reference. For a page, each
// region names the element that is there.
func (img *Image) Compare(reference *Image) (*compare.Result, error) {
	result, err := compare.Pictures(reference.Picture, img.Picture)
	if err != nil {
		return nil, fmt.Errorf("comparing with %s: %w", reference.Name, err)
	}
	result.Reference = reference.Name
	if img.Page != nil {
		for i, region := range result.Regions {
			result.Regions[i].Element = img.Page.elements.At(region.Bounds())
		}
	}
	return result, nil
}

// markdown is the section of a report on the page's console.
func (p *Page) markdown() string {
	text := "\n## Console errors\n\n"
	if len(p.ConsoleErrors) == 0 {
		return text + "None.\n"
	}
	for _, line := range p.ConsoleErrors {
		text += "- " + report.Inline(line) + "\n"
	}
	return text
}
