package page

import "unicode/utf16"

// Window is a part of a long text. Positions count UTF-16 units, as the
// JavaScript that reads ModSearch's output does.
type Window struct {
	Text       string
	Start, End int
	Total      int
}

// Cut returns up to size units of text from offset on; a size of zero means
// all. It splits no character, and takes at least one.
func Cut(text string, offset, size int) Window {
	var w Window
	from, to := len(text), len(text)
	for i, c := range text {
		width := utf16.RuneLen(c)
		if from == len(text) && w.Total >= offset {
			from, w.Start = i, w.Total
		}
		if from < i && to == len(text) && size > 0 && w.Total+width-w.Start > size {
			to, w.End = i, w.Total
		}
		w.Total += width
	}
	if from == len(text) {
		w.Start = w.Total
	}
	if to == len(text) {
		w.End = w.Total
	}
	w.Text = text[from:to]
	return w
}
