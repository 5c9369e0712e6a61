package policy

import (
	"slices"
	"strings"
)

// A reader reports whether a program only reads when given args, and which of
// them are paths.
type reader func(args []string) (paths []string, ok bool)

// options lists the options with which a program only reads. Others are
// refused, abbreviations of these included.
type options struct {
	// short holds letters as getopt takes them: ":" after one that needs a value.
	// "?" follows one whose value, if any, is attached, and "#" allows -20.
	short string
	// long holds names without their dashes: "=" after one that needs a value.
	// Any of them may have a value attached with "=".
	long string
}

// parsed is a command line split by its options.
type parsed struct {
	given    []string // the options, by letter or name
	operands []string
	escaped  int // how many of the operands follow "--"
	// late holds the values of options that follow an operand. BSD programs stop
	// looking for options there, and would open these as files.
	late []string
}

func (p parsed) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.given, name) })
}

func (o options) parse(args []string) (p parsed, ok bool) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			p.operands, p.escaped = append(p.operands, args[i+1:]...), len(args[i+1:])
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			p.operands = append(p.operands, arg)
			continue
		}
		names, takesNext, ok := o.option(arg)
		if !ok {
			return p, false
		}
		p.given = append(p.given, names...)
		if takesNext && i+1 < len(args) {
			i++
			if len(p.operands) > 0 {
				p.late = append(p.late, args[i])
			}
		}
	}
	return p, true
}

// option reads one argument that starts with a dash.
func (o options) option(arg string) (names []string, takesNext, ok bool) {
	if long, isLong := strings.CutPrefix(arg, "--"); isLong {
		name, _, attached := strings.Cut(long, "=")
		known := strings.Fields(o.long)
		needsValue := slices.Contains(known, name+"=")
		return []string{name}, needsValue && !attached, needsValue || slices.Contains(known, name)
	}
	if strings.Contains(o.short, "#") && strings.Trim(arg[1:], "0123456789") == "" {
		return nil, false, true
	}
	for i := 1; i < len(arg); i++ {
		letter := arg[i : i+1]
		_, rest, known := strings.Cut(o.short, letter)
		if !known || strings.Contains(":?#", letter) {
			return nil, false, false
		}
		names = append(names, letter)
		if strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "?") {
			return names, rest[0] == ':' && i == len(arg)-1, true
		}
	}
	return names, false, true
}

// files is a program whose operands are all paths that it reads.
func files(short, long string) reader {
	return when(short, long, func(parsed) bool { return true })
}

// when is like files, for a program that only reads if ok holds.
func when(short, long string, ok func(parsed) bool) reader {
	return func(args []string) ([]string, bool) {
		p, known := options{short, long}.parse(args)
		return slices.Concat(p.operands, p.late), known && ok(p)
	}
}

// scripted is a program whose first operand is a script, which safe vets.
func scripted(short, long string, safe func(script string) bool) reader {
	return func(args []string) ([]string, bool) {
		p, ok := options{short, long}.parse(args)
		if !ok || len(p.operands) == 0 {
			return nil, false
		}
		return slices.Concat(p.operands[1:], p.late), safe(p.operands[0])
	}
}

// text is a program that opens no file, whatever its arguments.
func text([]string) ([]string, bool) { return nil, true }

// exactly is a program that only reads when given one of these argument lists.
func exactly(lines ...string) reader {
	return func(args []string) ([]string, bool) { return nil, slices.Contains(lines, strings.Join(args, " ")) }
}
