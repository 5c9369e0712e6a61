package helix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pillion/editors/install"
)

// language is a [[language]] entry. A server is a name, or a table with a name
// and the features to use it for.
type language struct {
	Name      string `toml:"name"`
	Scope     string `toml:"scope,omitempty"`
	FileTypes []any  `toml:"file-types,omitempty,inline"`
	Servers   []any  `toml:"language-servers,inline"`

	// Only the chat's entry has these.
	Grammar        string         `toml:"grammar,omitempty"`
	SoftWrap       map[string]any `toml:"soft-wrap,inline,omitempty"`
	PathCompletion *bool          `toml:"path-completion,omitempty"`
}

// find returns the Helix program and its version.
func find(ctx context.Context) (program, version string, err error) {
	for _, name := range []string{"hx", "helix"} {
		// Another program may go by either name.
		out, _ := install.Output(install.Command(ctx, name, "--version"))
		if version, ok := strings.CutPrefix(strings.TrimSpace(out), "helix "); ok {
			return name, version, nil
		}
	}
	return "", "", errors.New("found no Helix: neither hx nor helix is on PATH")
}

// builtinLanguages asks Helix for the languages that it has with no config, and
// for the servers of each. They are compiled into it, and a language's list can
// only be replaced, never added to.
func builtinLanguages(ctx context.Context, program string) ([]language, error) {
	empty, err := os.MkdirTemp("", "pillion-helix")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	hx := stockHelix{program: program, emptyDir: empty}

	// The table of languages cuts names to the terminal's width and shows
	// servers' commands, not their names. It only tells which pages to skip.
	table, err := hx.health(ctx, "languages")
	if err != nil {
		return nil, err
	}
	serverless := serverlessLanguages(table)

	const initials = "0123456789abcdefghijklmnopqrstuvwxyz"
	found := make([][]language, len(initials))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, initial := range initials {
		group.Go(func() (err error) {
			found[i], err = hx.languagesStartingWith(ctx, initial, serverless)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	languages := slices.Concat(found...)
	if len(languages) == 0 {
		return nil, fmt.Errorf("`%s --health` names no language", program)
	}
	slices.SortFunc(languages, func(a, b language) int { return strings.Compare(a.Name, b.Name) })
	return languages, nil
}

// stockHelix runs Helix with no config.
type stockHelix struct {
	program  string
	emptyDir string // its config folder and its working folder
}

// health returns a page of `hx --health`, without its colours.
func (hx stockHelix) health(ctx context.Context, topic string) (string, error) {
	cmd := install.Command(ctx, hx.program, "--health", topic)
	cmd.Dir = hx.emptyDir
	cmd.Env = append(cmd.Environ(), "XDG_CONFIG_HOME="+hx.emptyDir, "APPDATA="+hx.emptyDir)
	out, err := install.Output(cmd)
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(out, ""), err
}

// languagesStartingWith returns the languages whose names have that initial.
// Helix suggests all of them when it is asked about an unknown one.
func (hx stockHelix) languagesStartingWith(ctx context.Context, initial rune, serverless map[string]bool) ([]language, error) {
	unknown, err := hx.health(ctx, string(initial)+"?")
	if err != nil {
		return nil, err
	}
	var languages []language
	for _, name := range suggestions(unknown) {
		if serverless[name] {
			languages = append(languages, language{Name: name})
			continue
		}
		page, err := hx.health(ctx, name)
		if err != nil {
			return nil, err
		}
		servers, err := pageServers(name, page)
		if err != nil {
			return nil, err
		}
		languages = append(languages, language{Name: name, Servers: servers})
	}
	return languages, nil
}

// serverlessLanguages reads the output of `hx --health languages`.
func serverlessLanguages(table string) map[string]bool {
	names := map[string]bool{}
	for line := range strings.Lines(table) {
		if cells := strings.Fields(line); len(cells) > 1 && cells[1] == "None" {
			names[cells[0]] = true
		}
	}
	return names
}

func suggestions(page string) []string {
	_, list, _ := strings.Cut(page, "Did you mean one of these:")
	return strings.Fields(strings.NewReplacer(",", " ", "?", " ").Replace(list))
}

// pageServers reads the output of `hx --health LANGUAGE`. It refuses a page
// that it does not understand, since a guess would drop the user's servers.
func pageServers(name, page string) ([]any, error) {
	_, list, _ := strings.Cut(page, "Configured language servers:")
	first, rest, _ := strings.Cut(list, "\n")
	if strings.TrimSpace(first) == "None" {
		return nil, nil
	}
	var servers []any
	for line := range strings.Lines(rest) {
		cells := strings.Fields(line) // a mark, "NAME:", and where its program is
		if line[0] != ' ' {
			break
		}
		if len(cells) < 3 || !strings.HasSuffix(cells[1], ":") {
			servers = nil
			break
		}
		servers = append(servers, restricted(name, strings.TrimSuffix(cells[1], ":")))
	}
	if servers == nil {
		return nil, fmt.Errorf("cannot tell the names of %s's servers from Helix's --health: set-up needs Helix 25.07 or later", name)
	}
	return servers, nil
}

// restricted returns a built-in server with the features that Helix turns off
// for it in that language, which --health does not show.
func restricted(language, server string) any {
	switch language + " " + server {
	case "gjs typescript-language-server", "gts typescript-language-server":
		return map[string]any{"name": server, "except-features": []any{"format", "diagnostics"}}
	case "pkgbuild bash-language-server":
		return map[string]any{"name": server, "except-features": []any{"diagnostics"}}
	}
	return server
}
