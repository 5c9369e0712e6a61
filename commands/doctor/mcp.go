package doctor

import (
	"maps"
	"os/exec"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/mcp"
	"pillion/engines/secret"
)

// ListMCPServers returns the name, state and address of each configured server.
// It starts none.
func ListMCPServers(e *project.Env) [][]string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(e.Config.MCP.Servers)) {
		state := "disabled"
		if e.Config.MCP.Enabled(name) {
			state = "enabled"
		}
		rows = append(rows, []string{name, state, describeServer(e.Config.MCP.Servers[name])})
	}
	return rows
}

// describeServer names a server's transport and its program or host. Arguments and a URL's path often hold a key.
func describeServer(s mcp.Server) string {
	if s.Kind() == "stdio" {
		return "stdio: " + s.Command
	}
	scheme, rest, _ := strings.Cut(secret.Scrub(s.URL), "://")
	return s.Kind() + ": " + scheme + "://" + rest[:strings.IndexAny(rest+"/", "/?")]
}

func mcpFindings(e *project.Env) []Finding {
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(e.Config.MCP.Servers)) {
		server := e.Config.MCP.Servers[name]
		f := Finding{Section: "MCP servers", Name: name, Enabled: e.Config.MCP.Enabled(name), Ready: true, Detail: describeServer(server)}
		if e.Config.MCP.SignedIn(name) {
			f.Detail += "; signed in"
		}
		err := server.Check()
		if err == nil && server.Kind() == "stdio" {
			_, err = exec.LookPath(server.Program(e.Workspace.Root()))
		}
		if err != nil {
			f.Ready, f.Broken, f.Detail, f.Fix = false, f.Enabled, err.Error(), "install it, or correct mcp-servers."+name
		}
		findings = append(findings, f)
	}
	return findings
}
