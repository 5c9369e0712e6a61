package langserver

import "slices"

// Support says what would check one language.
type Support struct {
	Language string
	Program  string // its name; empty if nothing is installed
	Path     string
	// Partial says that the program is no language server, or looks at syntax alone.
	Partial bool
	// NeedsTrust says that it can run the repository's code.
	NeedsTrust bool
	// Configured says that the user's settings name a command for the language.
	Configured bool
	// Install says how to get the best program.
	Install string
}

// Survey returns the support for each language in the workspace at root. It starts nothing.
func (s Settings) Survey(root string) []Support {
	var all []Support
	for _, l := range s.languages() {
		support := Support{Language: l.name, Install: l.install, Configured: l.configured}
		if found := l.installedFor(root, "."); len(found) > 0 {
			best := found[0]
			hasServer := slices.ContainsFunc(l.programs, func(p *program) bool { return p.server != nil })
			support.Program, support.Path, support.NeedsTrust = best.name, best.path, best.needsTrust(root)
			support.Partial = hasServer && best.server == nil
		}
		all = append(all, support)
	}
	return all
}
