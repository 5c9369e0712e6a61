package cli

import (
	"strings"

	"github.com/spf13/pflag"
)

// bare is the value of a flag that may be given without one.
const bare = " "

// optionalValues is a flag that may be repeated, and whose value is optional. pflag takes such a
// value only after "=", and leaves one that follows a space among the words: see takeFrom.
type optionalValues struct {
	values []string
	alone  bool // it was given with no value

	flags *pflag.FlagSet
	// follows holds, for each use without "=", the index of the next word.
	follows map[int]bool
}

func (v *optionalValues) declare(flags *pflag.FlagSet, name, usage string) {
	v.flags, v.follows = flags, map[int]bool{}
	flags.VarPF(v, name, "", usage).NoOptDefVal = bare
}

// Set implements pflag.Value.
func (v *optionalValues) Set(value string) error {
	if value == bare {
		v.follows[v.flags.NArg()] = true
	}
	v.values = append(v.values, value)
	return nil
}

func (v *optionalValues) String() string { return strings.Join(v.values, ",") }
func (v *optionalValues) Type() string   { return "string" }

// takeFrom moves the values that followed a space out of the words, and returns the others.
func (v *optionalValues) takeFrom(words []string) (others []string) {
	var taken []string
	for i, word := range words {
		if v.follows[i] {
			taken = append(taken, word)
		} else {
			others = append(others, word)
		}
	}
	for i, value := range v.values {
		switch {
		case value != bare:
		case len(taken) == 0:
			v.alone, v.values = true, v.values[:i]
			return others
		default:
			v.values[i], taken = taken[0], taken[1:]
		}
	}
	return others
}
