package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// filter is what a program does to the text piped into it, which decides
// whether a secret in that text can still be scrubbed from the output.
type filter int

const (
	keepsFirstLines filter = iota // or only counts them
	picksLines                    // each stays whole, but may lose its header
	rewrites
)

func (c *classifier) filterOf(s *syntax.Stmt) filter {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return rewrites
	}
	args, _ := c.expand(c.Root, call.Args...)
	switch line := strings.Join(args, " "); {
	case lineKeeper().MatchString(line):
		return keepsFirstLines
	case linePicker().MatchString(line):
		return picksLines
	}
	return rewrites
}

var (
	lineKeeper = lazyRegexp(`^(cat|wc( -[lwc])?|head( -(n ?)?\d+)?)$`)
	linePicker = lazyRegexp(`^(cat -n|nl( -ba)?|tail( -(n ?)?\+?\d+)?|sed -n \d+,(\d+|\$)p|(grep|rg)( -[EFinvwcABC\d]+| [^- ]\S*)+)$`)
)
