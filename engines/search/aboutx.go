package search

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// xWording finds the ways to mention the site X, and the phrases in which X is
// something else: a window system, an axis, a variable.
var xWording = sync.OnceValues(func() (site, other *regexp.Regexp) {
	site = regexp.MustCompile(`twitter|\btweet(s|ed)?\b|(^|[^\w.-])x(\.com| (posts?|threads?|users?|search|reply|replies|timeline))\b|` +
		`\bon x($|[ ,;:?!)]|\.( |$))|推特|推文|发推|在 ?x ?上|(^|\W)x ?(平台|帖子)`)
	other = regexp.MustCompile(`\b(os|depends?|depending|dependent|based|conditional|conditioned|operates?|regress\w*) (on )?x\b|` +
		`twitter[ -](bootstrap|cards?)|` +
		`\bon x (\d+|[-+*/=<>] |(and|or|vs) y\b|(server|window|display|session|screen|desktop|terminal|client|forwarding|org|start|login|` +
		`ax[ie]s|coordinate|position|direction|value|scale|label|plane|input|variable|column|button|click|series|ray|core|cpu)\w*)`)
	return site, other
})

// AboutX reports whether a query asks what is being said on X.
func AboutX(query string) bool {
	query = strings.ToLower(strings.Join(strings.Fields(query), " "))
	// Most queries can be ruled out without compiling anything.
	hasLoneX := slices.Contains(strings.FieldsFunc(query, func(c rune) bool { return c < 'a' || c > 'z' }), "x")
	if !hasLoneX && !strings.Contains(query, "tw") && !strings.Contains(query, "推") {
		return false
	}
	site, other := xWording()
	return site.MatchString(other.ReplaceAllString(query, "_"))
}
