package cli

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pillion/commands"
	"pillion/editors/testenv"
)

func projectFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	code, punctuation := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`[^\w -]`)
	pages := []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"}
	for name := range tree(t, filepath.Join(testenv.Root(), "docs")) {
		if path.Ext(name) == ".md" {
			pages = append(pages, "docs/"+name)
		}
	}
	for _, page := range pages {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(projectFile(t, page), ""), -1) {
			target, found := page, m[2] == ""
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
				found = false
			} else if !found {
				for _, h := range heading.FindAllStringSubmatch(projectFile(t, target), -1) {
					found = found || m[2] == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
				}
			}
			if !found {
				t.Errorf("%s has a dead link: %s", page, m[0])
			}
		}
	}
}

func TestTheDocsNameEveryCommandAndFlag(t *testing.T) {
	pages := tree(t, filepath.Join(testenv.Root(), "docs"))
	var manual string
	for name, text := range pages {
		if path.Ext(name) == ".md" {
			manual += text
		}
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		if !strings.Contains(pages["cli.md"], cmd.Name()) {
			t.Errorf("docs/cli.md lacks %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !strings.Contains(manual, "--"+f.Name) {
				t.Errorf("the docs lack %s --%s", cmd.CommandPath(), f.Name)
			}
		})
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand(newApp()))

	for _, v := range commands.Verbs(commands.LSP | commands.MCP) {
		if v.Fronts&commands.LSP != 0 && !strings.Contains(pages["lsp.md"], "."+v.Name+"`") {
			t.Errorf("docs/lsp.md lacks pillion.%s", v.Name)
		}
		if v.Fronts&commands.MCP != 0 && !strings.Contains(pages["mcp.md"], "`"+v.Name+"`") {
			t.Errorf("docs/mcp.md lacks the tool %s", v.Name)
		}
	}
}
