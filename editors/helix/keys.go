package helix

import (
	_ "embed"
	"fmt"
)

// menu is the body of the table for Space i.
//
//go:embed keys.toml
var menu string

// keysBlock returns the Space i menu for each mode in which the user has not
// taken that key, and a note for each mode in which they have.
func keysBlock(config file) (block string, notes []string, err error) {
	var user struct {
		Keys map[string]map[string]any `toml:"keys"`
	}
	if err := config.decode(&user); err != nil {
		return "", nil, err
	}
	for _, mode := range []string{"normal", "select"} {
		table := fmt.Sprintf("[keys.%s.space.i]\n%s", mode, menu)
		space, _ := user.Keys[mode]["space"].(map[string]any)
		switch {
		case space["i"] != nil:
			notes = append(notes, fmt.Sprintf("Space i is yours in %s mode, so it was left alone.", mode))
		case !config.takes(table):
			notes = append(notes, fmt.Sprintf("Space i was not bound in %s mode: %s sets keys.%[1]s.space in a form that cannot be added to.", mode, config.path))
		default:
			block += table
		}
	}
	if block != "" {
		block = "# Written by `pillion setup helix`; --no-keys takes it out.\n" + block
	}
	return block, notes, nil
}
