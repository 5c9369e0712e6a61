package proposal

import (
	"slices"
	"strings"

	"pillion/workspace/text"
)

// Comment is the "pillion:" comment that asked for a proposal. The first accept
// removes it if it is still as it was, and undoing everything brings it back.
// It belongs to no hunk, even if the model removed it too, so rewording it is
// no conflict.
type Comment struct {
	Path string `json:"path"`
	Line int    `json:"line"` // from 1; picks among equal comments
	// Text runs from the comment's opening mark to its end. It is either the
	// end of one line of code or some whole lines.
	Text string `json:"text"`
}

// find returns the switch that removes c from lines. c may be nil.
func (c *Comment) find(lines []text.Line) (removal text.Site, ok bool) {
	if c == nil || strings.TrimSpace(c.Text) == "" {
		return text.Site{}, false
	}
	want := text.Split(strings.TrimSpace(c.Text))
	alike := func(a, b text.Line) bool { return strings.TrimSpace(a.Text) == strings.TrimSpace(b.Text) }
	distance := func(i int) int { return max(i+1-c.Line, c.Line-i-1) }
	for i := 0; i+len(want) <= len(lines); i++ {
		if ok && distance(i) >= distance(removal.Line) {
			break
		}
		have := lines[i : i+len(want)]
		code, trails := strings.CutSuffix(strings.TrimRight(have[0].Text, " \t"), want[0].Text)
		switch {
		case slices.EqualFunc(have, want, alike):
			removal, ok = text.Site{Line: i, Have: have}, true
		case trails && len(want) == 1:
			bare := text.Line{Text: strings.TrimRight(code, " \t"), End: have[0].End}
			removal, ok = text.Site{Line: i, Have: have, Other: []text.Line{bare}}, true
		}
	}
	if ok && len(removal.Have) == len(lines) && removal.Other == nil {
		removal.Other = []text.Line{{End: lines[0].End}} // a text has at least one line
	}
	return removal, ok
}

// without returns lines with c removed, if it is there.
func (c *Comment) without(lines []text.Line) []text.Line {
	if removal, ok := c.find(lines); ok {
		return text.Switch(lines, []text.Site{removal})
	}
	return lines
}

// differ is text.Diff or text.DiffToMerge.
type differ func(a, b []text.Line) []text.LineRange

// sitesAround compares before and after as if neither had the comment, and
// adds its removal as a site of its own. It returns after without the comment.
func (c *Comment) sitesAround(removal text.Site, before, after []text.Line, diff differ) ([]site, []text.Line) {
	bare := text.Switch(before, []text.Site{removal})
	// If the model removed the comment, an equal one elsewhere is another request.
	if kept, ok := c.find(after); ok && c.count(after) >= c.count(before) {
		after = text.Switch(after, []text.Site{kept})
	}
	at, rest := removal.Line, len(removal.Other) // rest is 1 where code stays on the line
	grow := len(removal.Have) - rest

	var above, below []site
	own := []site{{Hunk: commentSite}}
	shift := 0 // from bare to after, at the comment
	for _, ch := range diff(bare, after) {
		switch {
		case ch.AEnd <= at && (ch.A < at || rest > 0):
			above = append(above, site{LineRange: ch})
			shift = ch.BEnd - ch.AEnd
		case ch.A >= at+rest:
			ch.A, ch.AEnd = ch.A+grow, ch.AEnd+grow
			below = append(below, site{LineRange: ch})
		case rest > 0: // the line of code changes, and takes its comment along
			ch.AEnd += grow
			above = append(above, site{LineRange: ch})
			own = nil
		default: // lines change on both sides of the comment
			above = append(above, site{LineRange: text.LineRange{A: ch.A, AEnd: at, B: ch.B, BEnd: ch.BEnd}})
			below = append(below, site{LineRange: text.LineRange{A: at + grow, AEnd: ch.AEnd + grow, B: ch.BEnd, BEnd: ch.BEnd}})
			shift = ch.BEnd - at
		}
	}
	if own != nil {
		own[0].LineRange = text.LineRange{A: at, AEnd: at + len(removal.Have), B: at + shift, BEnd: at + shift + rest}
	}
	return slices.Concat(above, own, below), after
}

func (c *Comment) count(lines []text.Line) int {
	first := text.Split(strings.TrimSpace(c.Text))[0].Text
	n := 0
	for _, l := range lines {
		if strings.Contains(l.Text, first) {
			n++
		}
	}
	return n
}
