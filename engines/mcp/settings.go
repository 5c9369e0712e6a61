package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"pillion/engines/httpx"
)

// Settings are the MCP keys at the top level of the config file.
type Settings struct {
	Servers map[string]Server `yaml:"mcp-servers,omitempty" doc:"MCP servers by name. Their tools are offered to the agent as NAME_TOOL."`
	Disable []string          `yaml:"mcp-disable,omitempty" doc:"Names of servers to leave off, or * for all."`
	Timeout time.Duration     `yaml:"mcp-timeout,omitempty" doc:"Longest start of a server, and silence in a call. Default: 30s and 5m."`
	// Dir is pillion's own folder for servers to start in. It is made if need be.
	Dir string `yaml:"-"`
	// TokenDir is the folder that keeps the sign-ins to remote servers.
	TokenDir string `yaml:"-"`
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
	OAuth      OAuth             `yaml:"oauth,omitempty" doc:"How to sign in, for a server that does not register clients by itself."`
}

// OAuth describes an application that the user has registered with a server's provider.
type OAuth struct {
	ClientID     string   `yaml:"client-id,omitempty" doc:"The id of an application that you registered. Empty registers one at sign-in."`
	ClientSecret string   `yaml:"client-secret,omitempty" doc:"Its secret, if it has one. ${NAME} is read from the environment."`
	CallbackPort int      `yaml:"callback-port,omitempty" doc:"The port of its redirect address on 127.0.0.1. Default: any."`
	Scopes       []string `yaml:"scopes,omitempty" doc:"Scopes to ask for. Default: those that the server names."`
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
	for _, entry := range s.Env {
		if _, err := httpx.Expand(entry); err != nil {
			return err
		}
	}
	_, err := httpx.Headers(s.Headers)
	return err
}
