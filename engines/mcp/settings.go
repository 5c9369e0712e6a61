package mcp

import "time"

// Settings are the MCP keys at the top level of the config file.
type Settings struct {
	Servers map[string]Server `yaml:"mcp-servers,omitempty" doc:"MCP servers by name. Their tools are offered to the agent as NAME_TOOL."`
	Disable []string          `yaml:"mcp-disable,omitempty" doc:"Names of servers to leave off, or * for all."`
	Timeout time.Duration     `yaml:"mcp-timeout,omitempty" doc:"How long a server may take to start, or stay silent during a call. Default: 30s and 5m."`
}

// Server says how to reach one MCP server.
type Server struct {
	Type       string            `yaml:"type,omitempty" doc:"stdio, sse or http. Default: stdio, or http when url is set."`
	Command    string            `yaml:"command,omitempty" doc:"Program that serves on stdio."`
	Args       []string          `yaml:"args,omitempty" doc:"Its arguments."`
	Env        []string          `yaml:"env,omitempty" doc:"Its variables, each NAME=value, or NAME to pass yours on."`
	PassEnvAll bool              `yaml:"pass-env-all,omitempty" doc:"Pass on variables that look like secrets too."`
	URL        string            `yaml:"url,omitempty" doc:"Address of an sse or http server."`
	Headers    map[string]string `yaml:"headers,omitempty" doc:"HTTP headers for that address. ${NAME} is read from the environment."`
}
