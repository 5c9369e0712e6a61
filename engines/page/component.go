package page

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// expandComponent gives a web component the children that a browser shows: those
// of its <template shadowrootmode>, with its own in that template's slots.
// Any other element stays as it is.
func expandComponent(host *html.Node) {
	template := host.FirstChild
	for template != nil && template.Type != html.ElementNode {
		template = template.NextSibling
	}
	if template == nil || !isShadowRoot(template) {
		return
	}
	host.RemoveChild(template)
	bySlot := map[string][]*html.Node{}
	for _, child := range takeChildren(host) {
		name := attr(child, "slot")
		bySlot[name] = append(bySlot[name], child)
	}
	fillSlots(template, bySlot)
	for _, child := range takeChildren(template) {
		host.AppendChild(child)
	}
}

func isShadowRoot(n *html.Node) bool {
	return n.DataAtom == atom.Template && attr(n, "shadowrootmode") != ""
}

// fillSlots moves nodes into the first slot of their name below parent. Another component's slots are its own.
func fillSlots(parent *html.Node, bySlot map[string][]*html.Node) {
	for n := range parent.ChildNodes() {
		name := attr(n, "name")
		switch {
		case n.DataAtom == atom.Slot && len(bySlot[name]) > 0:
			takeChildren(n) // what it shows when it is given nothing
			for _, child := range bySlot[name] {
				n.AppendChild(child)
			}
			delete(bySlot, name)
		case !isShadowRoot(n):
			fillSlots(n, bySlot)
		}
	}
}

func takeChildren(parent *html.Node) []*html.Node {
	children := slices.Collect(parent.ChildNodes())
	for _, child := range children {
		parent.RemoveChild(child)
	}
	return children
}
