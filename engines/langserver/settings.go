package langserver

import "time"

// Settings are this package's keys at the top level of the config file.
type Settings struct {
	Diagnostics bool              `yaml:"diagnostics" doc:"Have language servers and parsers find the errors that a proposal adds."`
	Timeout     time.Duration     `yaml:"diagnostics-timeout" doc:"How long they may take before the proposal is shown as unchecked."`
	Servers     map[string]Server `yaml:"language-servers,omitempty" doc:"Language servers by language, over the built-in table."`
}

// Server is the user's choice of a language server.
type Server struct {
	Command    string         `yaml:"command,omitempty" doc:"Program that serves on stdio, or off."`
	Args       []string       `yaml:"args,omitempty" doc:"Its arguments. A server that pillion knows needs none."`
	Extensions []string       `yaml:"extensions,omitempty" doc:"Endings of the files that it checks. Default: the language's name."`
	Settings   map[string]any `yaml:"settings,omitempty" doc:"What it is given when it asks for its configuration."`
}

const defaultTimeout = 30 * time.Second

// DefaultSettings returns the settings that apply when nothing is set.
func DefaultSettings() Settings { return Settings{Diagnostics: true, Timeout: defaultTimeout} }
