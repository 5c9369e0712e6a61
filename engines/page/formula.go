package page

import (
	"strings"

	"golang.org/x/net/html/atom"
)

func (r *renderer) formula(tex string) { r.raw("$" + oneLine(tex) + "$") }

// math writes a MathML formula, as its TeX source where the page has that.
func (r *renderer) math(n *node) {
	if tex := n.attr("alttext"); tex != "" {
		r.formula(tex)
	} else if source := n.find(func(m *node) bool { return m.tag == atom.Annotation && m.text > 0 }); source != nil {
		r.formula(source.plain())
	} else {
		r.text(n.plain())
	}
}

// typeset returns the TeX of an element that holds one formula and nothing
// else, for a script to typeset. Escaped as text, it would be hard to read.
func typeset(n *node) (tex string, ok bool) {
	if len(n.kids) != 1 || !n.kids[0].isText || n.attr("class") == "" {
		return "", false
	}
	text := strings.TrimSpace(n.kids[0].src.Data)
	for _, pair := range [...][2]string{{`\(`, `\)`}, {`\[`, `\]`}} {
		if rest, opens := strings.CutPrefix(text, pair[0]); opens {
			tex, ok = strings.CutSuffix(rest, pair[1])
			return tex, ok && !strings.Contains(tex, pair[1])
		}
	}
	return "", false
}
