package helix

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const serverName = "pillion"

// languagesFile is what set-up reads and writes of languages.toml.
type languagesFile struct {
	Servers   map[string]server `toml:"language-server,omitempty"`
	Languages []language        `toml:"language,omitempty"`
}

type server struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
}

// languagesBlock returns entries that give every language pillion and then its
// servers. Helix merges entries of one name in order, so ours, coming last,
// replace the lists and leave the rest of the user's entries alone.
func languagesBlock(user languagesFile, builtin []language, version, binary string) (string, error) {
	var ours languagesFile
	if _, own := user.Servers[serverName]; !own {
		ours.Servers = map[string]server{serverName: {binary, []string{"lsp"}}}
	}
	all := slices.Clone(builtin)
	claimsText := false
	for _, entry := range user.Languages {
		claimsText = claimsText || slices.Contains(entry.FileTypes, any("txt"))
		i := slices.IndexFunc(all, func(l language) bool { return l.Name == entry.Name })
		if i < 0 {
			all = append(all, language{Name: entry.Name, Servers: entry.Servers})
		} else if entry.Servers != nil {
			all[i].Servers = entry.Servers
		}
	}
	// Helix starts no server for a file that has no language.
	if !claimsText && !slices.ContainsFunc(all, func(l language) bool { return l.Name == "text" }) {
		all = append(all, language{Name: "text", Scope: "text.plain", FileTypes: []any{"txt"}})
	}
	all = append(all, language{Name: promptLanguage, Scope: "text." + promptLanguage, FileTypes: []any{promptLanguage}})
	all = append(all, chatEntry())
	for _, entry := range all {
		if !slices.ContainsFunc(entry.Servers, isPillion) {
			entry.Servers = withPillion(entry.Servers)
			ours.Languages = append(ours.Languages, entry)
		}
	}
	body, err := toml.Marshal(ours)
	return "# Written by `pillion setup helix`. Its language-servers replace those above,\n" +
		"# so run it again after you change yours, or upgrade Helix.\n" +
		versionLine(version) + serversLine(user) +
		// A bare header would clash with the user's own [language-server] table.
		strings.NewReplacer("[language-server]\n", "", "\n\n", "\n").Replace(string(body)), err
}

// renameFeature is Helix's name for what the prompt pages need of pillion.
const renameFeature = "rename-symbol"

// withPillion puts pillion first among a language's servers, which puts its actions at the top of
// the menu. Helix gives a rename to the first server that offers one, so there it must not.
func withPillion(servers []any) []any {
	if len(servers) == 0 {
		return []any{serverName}
	}
	return append([]any{map[string]any{"name": serverName, "except-features": []any{renameFeature}}}, servers...)
}

func isPillion(server any) bool {
	if table, ok := server.(map[string]any); ok {
		server = table["name"]
	}
	return server == serverName
}

// versionLine and serversLine record what a block was made from, so that doctor
// can tell that it is outdated without asking Helix about every language.
func versionLine(version string) string { return "# helix: " + version + "\n" }

func serversLine(user languagesFile) string {
	sum := sha256.New()
	for _, l := range user.Languages {
		fmt.Fprintln(sum, l.Name, l.Servers == nil, l.Servers)
	}
	return fmt.Sprintf("# your languages: %.4x\n", sum.Sum(nil))
}
