package browser

import "image"

// Element is a visible element of a page, and its box in the screenshot.
type Element struct {
	Name                string // as a selector: button#send.primary
	X, Y, Width, Height int
}

// Elements are those of one page, in the document's order.
type Elements []Element

// elementsScript evaluates to the Elements of a page.
const elementsScript = `[...document.querySelectorAll("body, body *")].slice(0, 5000).flatMap((e) => {
  const box = e.getBoundingClientRect();
  if (!box.width || !box.height) return [];
  const id = e.getAttribute("id");
  const name = [e.localName + (id ? "#" + id : ""), ...[...e.classList].slice(0, 3)].join(".").replace(/[^\w#.:-]/g, "");
  const [x, y, width, height] = [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round);
  return {name: name.slice(0, 80), x, y, width, height};
})`

// At names the element whose box agrees best with an area, or returns "".
func (elements Elements) At(area image.Rectangle) (name string) {
	size := func(r image.Rectangle) float64 { return float64(r.Dx()) * float64(r.Dy()) }
	best := 0.0
	for _, e := range elements {
		box := image.Rect(e.X, e.Y, e.X+e.Width, e.Y+e.Height)
		shared := size(box.Intersect(area))
		agreement := shared / (size(box) + size(area) - shared)
		if shared > 0 && agreement >= best { // of equals, the innermost comes last
			best = agreement
			name = e.Name
		}
	}
	return name
}
