package document

import (
	"slices"
	"sync"
	"weak"
)

// A Place is a line of a file, from 0. The zero Place is nowhere.
type Place struct {
	Path string
	Line int
}

// An Anchor is a place that stays on its line as the user types.
type Anchor struct {
	mu    sync.Mutex
	place Place
}

// NewAnchor returns an anchor at a place. The store moves it for as long as it is in use.
func (s *Store) NewAnchor(at Place) *Anchor {
	a := &Anchor{place: at}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.anchors = slices.DeleteFunc(s.anchors, func(p weak.Pointer[Anchor]) bool { return p.Value() == nil })
	s.anchors = append(s.anchors, weak.Make(a))
	return a
}

// Place returns where the anchor is now.
func (a *Anchor) Place() Place {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.place
}

// MoveTo puts the anchor at another place.
func (a *Anchor) MoveTo(at Place) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.place = at
}

func (a *Anchor) follow(path string, mv move) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.place.Path == path {
		a.place.Line = mv.follow(a.place.Line)
	}
}
