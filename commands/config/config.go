// Package config reads, watches and edits pillion's settings. Each engine owns
// the struct for its keys; this package composes them and lays the sources over
// each other: defaults, the user's file, the project's file, the environment.
package config

import (
	"errors"
	"slices"
	"time"

	"pillion/commands/config/yamledit"
	"pillion/engines/acp"
	"pillion/engines/agent/policy"
	"pillion/engines/langserver"
	"pillion/engines/llm"
	"pillion/engines/mcp"
	"pillion/engines/search"
	"pillion/engines/vision"
)

// Config is every setting. Its top level is that of Mods' mods.yml.
type Config struct {
	llm.Settings `yaml:",inline"`

	Agents acp.Settings `yaml:",inline"`

	ReviewMode policy.Mode `yaml:"review-mode" enum:"auto,always,never" doc:"auto asks about edits and risky commands; always, every call."`

	Check         string        `yaml:"check" doc:"Command that tests a proposal in the shadow before it is shown."`
	CheckRetries  int           `yaml:"check-retries" doc:"How often the agent may try to repair a failed check."`
	CheckNetwork  bool          `yaml:"check-network" doc:"Give the check the network and your local databases."`
	CheckTimeout  time.Duration `yaml:"check-timeout" doc:"How long the check, or a staged command, may run."`
	Shadow        string        `yaml:"shadow" enum:"auto,overlay,mirror" doc:"How the shadow is made. auto prefers an overlay."`
	MaxToolRounds int           `yaml:"max-tool-rounds" doc:"Most rounds of tool calls in one turn."`
	BuiltinTools  BuiltinTools  `yaml:"builtin-tools" doc:"The agent's file and shell tools."`
	Ignore        []string      `yaml:"ignore" doc:"Paths that the agent does not list or search, written as in .gitignore."`
	AllowSecrets  []string      `yaml:"allow-secrets" doc:"Secret files, such as .env, that may be sent to a model; written as in .gitignore."`
	Actions       []Action      `yaml:"actions" doc:"Your own code actions."`

	Languages langserver.Settings `yaml:",inline"`

	Role           string              `yaml:"role" doc:"The role that applies when none is asked for."`
	Roles          map[string][]string `yaml:"roles" doc:"System prompt lines, by role. A file:// or http(s):// line is loaded."`
	Prompts        map[string]string   `yaml:"prompts" doc:"Replacements for built-in prompts; ask --list-prompts prints them."`
	NoInstructions bool                `yaml:"no-instructions" doc:"Do not send the workspace's AGENTS.md."`
	SkillsDirs     []string            `yaml:"skills-dirs" doc:"Folders of agent skills; later ones win."`

	Format         Format            `yaml:"format" doc:"Ask for answers in markdown (or true), json or a key of format-text."`
	FormatText     map[string]string `yaml:"format-text" doc:"The words that ask for each format."`
	Minimal        bool              `yaml:"minimal" doc:"Ask for the bare answer, one list item per line."`
	Raw            bool              `yaml:"raw" doc:"Print answers as they come, with no Markdown rendering."`
	WordWrap       int               `yaml:"word-wrap" doc:"Widest line of rendered Markdown. 0 uses the terminal's width."`
	HideToolStatus bool              `yaml:"hide-tool-status" doc:"Show no status line and no records of tool calls."`
	ShowTokenUsage bool              `yaml:"show-token-usage" doc:"Print token counts on stderr after each answer."`
	Debug          bool              `yaml:"debug" doc:"Trace requests and tool calls on stderr."`

	search.ModsSettings `yaml:",inline"`
	MCP                 mcp.Settings `yaml:",inline"`

	Cooldown   bool            `yaml:"cooldown" doc:"Try a key that ran out of quota last, until it recovers."`
	HedgeAfter time.Duration   `yaml:"hedge-after" doc:"In automatic search, start the next engine after this long. 0 never does."`
	Search     search.Settings `yaml:"search" doc:"Web search and page reading."`
	Vision     vision.Settings `yaml:"vision" doc:"Image analysis."`
	Browser    string          `yaml:"browser" doc:"The Chrome or Chromium program that renders pages. Empty finds one, and off uses none."`

	// File is the user's settings file, or "" when there is none.
	File string `yaml:"-"`
	// Warnings are for the user's eyes on every run: unknown keys, and what a
	// project file may not set.
	Warnings []Problem `yaml:"-"`
	// Unused lists keys of Mods that are accepted and do nothing.
	Unused []Problem `yaml:"-"`

	layers []layer
}

// BuiltinTools switches and limits the agent's own tools.
type BuiltinTools struct {
	Filesystem            AutoSwitch    `yaml:"filesystem" doc:"Offer the file tools. auto is the same as true."`
	Shell                 bool          `yaml:"shell" doc:"Offer shell_run."`
	ShellTimeout          time.Duration `yaml:"shell-timeout" doc:"How long one command may run."`
	ShellMaxOutput        int           `yaml:"shell-max-output" doc:"Most bytes of a command's output that the model reads."`
	ShellReadOnlyCommands []string      `yaml:"shell-read-only-commands" doc:"Further commands that only read, and so need no approval."`
	Workspace             string        `yaml:"workspace" doc:"The CLI's workspace. Empty means the current folder."`
}

// An Action is a code action of the user's: a prompt for the agent, or a
// command whose changes become a proposal.
type Action struct {
	Title     string   `yaml:"title" doc:"What the editor's menu shows."`
	Prompt    string   `yaml:"prompt" doc:"What to ask the agent about the selection."`
	Run       string   `yaml:"run" doc:"A command to stage, in place of a prompt."`
	Languages []string `yaml:"languages" doc:"Language ids in which to offer it. Empty means all."`
	// FromProject marks an action of the project file. Its Run needs the
	// user's trust.
	FromProject bool `yaml:"-"`
}

// Format names the format that answers are asked for in. Empty asks for none.
type Format string

// The formats that need no entry in format-text.
const (
	FormatMarkdown Format = "markdown"
	FormatJSON     Format = "json"
)

// UnmarshalText also takes a switch, as older mods.yml files have.
func (f *Format) UnmarshalText(text []byte) error {
	*f = Format(text)
	if on, ok := parseSwitch(string(text)); on {
		*f = FormatMarkdown
	} else if ok {
		*f = ""
	}
	return nil
}

// AutoSwitch is a switch that also takes auto, which means on.
type AutoSwitch bool

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *AutoSwitch) UnmarshalText(text []byte) error {
	on, ok := parseSwitch(string(text))
	if !ok && len(text) > 0 && squash(string(text)) != "auto" {
		return errors.New("auto, true or false")
	}
	*s = AutoSwitch(on || !ok)
	return nil
}

// Default returns the settings that apply when nothing is set.
func Default() *Config {
	return &Config{
		Settings:      llm.DefaultSettings(),
		ReviewMode:    policy.Auto,
		CheckRetries:  2,
		CheckTimeout:  10 * time.Minute,
		Languages:     langserver.DefaultSettings(),
		Shadow:        "auto",
		MaxToolRounds: 200,
		BuiltinTools:  BuiltinTools{Filesystem: true, Shell: true, ShellTimeout: time.Minute, ShellMaxOutput: 20000},
		Role:          "default",
		Roles:         map[string][]string{"default": nil},
		SkillsDirs:    []string{"~/.agents/skills"},
		WordWrap:      80,
		Cooldown:      true,
		HedgeAfter:    5 * time.Second,
	}
}

type layer struct {
	from Layer
	root *yamledit.Node
}

// Source says which layer set the key at path, such as ("search", "engine").
func (c *Config) Source(path ...string) Source {
	for _, l := range slices.Backward(c.layers) {
		if n := l.root.Get(AsWritten(l.root, path)...); n != nil && n.Kind != yamledit.Null {
			return Source{l.from, n.At}
		}
	}
	return Source{Layer: FromDefault}
}

// CheckFromProject reports whether Check is the project file's, and so needs
// the user's trust before it runs.
func (c *Config) CheckFromProject() bool { return c.Source("check").Layer == FromProject }
