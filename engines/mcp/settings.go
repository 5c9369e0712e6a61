package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"
)

// Settings are the MCP keys at the top level of the config file.
type Settings struct {
	Servers map[string]Server `yaml:"mcp-servers,omitempty" doc:"MCP servers by name. Their tools are offered to the agent as NAME_TOOL."`
	Disable []string          `yaml:"mcp-disable,omitempty" doc:"Names of servers to leave off, or * for all."`
	Timeout time.Duration     `yaml:"mcp-timeout,omitempty" doc:"How long a server may take to start, or stay silent during a call. Default: 30s and 5m."`
	// Dir is pillion's own folder for servers to start in. It is made if need be.
	Dir string `yaml:"-"`
}

// Enabled reports whether a configured server is to be used.
func (s Settings) Enabled(name string) bool {
	return !slices.Contains(s.Disable, name) && !slices.Contains(s.Disable, "*")
}

// Server says how to reach one MCP server.
type Server struct {
	Type       string            `yaml:"type,omitempty" doc:"stdio, sse or http. Default: stdio, or http when url is set."`
	Command    string            `yaml:"command,omitempty" doc:"Program that serves on stdio."`
	Args       []string          `yaml:"args,omitempty" doc:"Its arguments."`
	Cwd        string            `yaml:"cwd,omitempty" doc:"Folder that it starts in; . is the workspace. Default: one of pillion's own."`
	Env        Variables         `yaml:"env,omitempty" doc:"Its variables: a mapping, or a list of NAME=value, or of NAME to pass yours on."`
	PassEnvAll bool              `yaml:"pass-env-all,omitempty" doc:"Pass on variables that look like secrets too."`
	URL        string            `yaml:"url,omitempty" doc:"Address of an sse or http server."`
	Headers    map[string]string `yaml:"headers,omitempty" doc:"HTTP headers for that address. ${NAME} is read from the environment."`
}

// Variables are entries of an environment: NAME=value, or NAME for pillion's own.
type Variables []string

// Kind is the server's transport: stdio, sse or http.
func (s Server) Kind() string {
	switch s.Type {
	case "":
		if s.Command == "" && s.URL != "" {
			return "http"
		}
	case "streamable-http", "streamableHttp": // as other clients spell it
		return "http"
	}
	return cmp.Or(s.Type, "stdio")
}

// Check reports what is wrong with the entry itself.
func (s Server) Check() error {
	switch kind := s.Kind(); {
	case kind != "stdio" && kind != "sse" && kind != "http":
		return fmt.Errorf("its type is %q, not stdio, sse or http", kind)
	case kind == "stdio" && s.Command == "":
		return errors.New("it has no command")
	case kind != "stdio" && s.URL == "":
		return errors.New("it has no url")
	}
	var unset error
	for _, value := range slices.AppendSeq(slices.Clone(s.Env), maps.Values(s.Headers)) {
		expand(value, func(name string) string {
			if _, set := os.LookupEnv(name); !set {
				unset = fmt.Errorf("it needs the variable %s, which is not set", name)
			}
			return ""
		})
	}
	return unset
}
