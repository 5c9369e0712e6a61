package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pillion/cmd/internal/exit"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/engines/agent/policy"
)

// askOptions are the flags of ask that are not settings.
type askOptions struct {
	workspace, resume, settings string
	api, model, agent           string
	images                      []string
	skillsDirs                  optionalValues

	runPlan, events                                 bool
	propose, plan, chat, asJSON                     bool
	last, noSave, noReview                          bool
	noStdin, stdinImage, clipboard, editor          bool
	listSessions, listRoles, listPrompts, listTools bool
	listMCPs, listSkills                            bool
	wizard, resetSettings, dirs                     bool

	written string         // a prompt from $EDITOR that is saved nowhere yet
	flags   *pflag.FlagSet // nil when another command starts the run
}

func newAskCommand(a *app) *cobra.Command {
	var o askOptions
	cmd := &cobra.Command{
		Use:   "ask [PROMPT…]",
		Short: commands.Summary("ask"),
		Example: `  pillion ask "add retries to client.go"
  git diff | pillion ask "review this"
  pillion ask --propose "rename Foo to Bar" && pillion proposal accept --hunk 1,3`,
		Version: version,
		RunE:    func(cmd *cobra.Command, args []string) error { return a.ask(cmd.Context(), &o, args) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	o.flags = f
	f.StringVar(&o.workspace, "workspace", "", "the `folder` that the agent works in")
	f.BoolVar(&o.propose, "propose", false, "store the proposal and print its diff; apply nothing")
	f.BoolVarP(&o.plan, "plan", "p", false, "show a plan for approval before any work")
	f.BoolVar(&o.runPlan, "run-plan", false, "approve the plan of the session that is continued")
	f.BoolVarP(&o.noReview, "no-review", "N", false, "the same as --review-mode never")
	f.BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	f.BoolVar(&o.events, "events", false, "print each event as a line of JSON")
	f.StringVarP(&o.api, "api", "a", "", "the provider's `name`")
	f.StringVarP(&o.model, "model", "m", "", "the model's `name` or alias")
	f.StringVar(&o.agent, "agent", "", "have the agent with this `name` answer, such as claude or codex")
	settingFlags(f, config.Default())

	f.StringArrayVarP(&o.images, "image", "i", nil, "attach an image by `path` or URL; may be repeated")
	f.BoolVarP(&o.clipboard, "clipboard-image", "I", false, "attach the image on the clipboard")
	f.BoolVar(&o.stdinImage, "stdin-image", false, "stdin is an image")
	f.BoolVar(&o.noStdin, "no-stdin", false, "do not read stdin")
	f.BoolVarP(&o.editor, "editor", "e", false, "write the prompt in $EDITOR")

	f.BoolVar(&o.chat, "chat", false, "talk for several turns")
	f.StringVarP(&o.resume, "continue", "C", "", "continue the `session` with this id or title")
	f.BoolVarP(&o.last, "continue-last", "c", false, "continue the last session")
	f.BoolVarP(&o.noSave, "no-save", "n", false, "do not save the session")

	f.BoolVarP(&o.listSessions, "list-sessions", "l", false, "list or browse the saved sessions")
	f.BoolVar(&o.listRoles, "list-roles", false, "list the roles")
	f.BoolVar(&o.listPrompts, "list-prompts", false, "print the prompts that the settings can replace")
	f.BoolVar(&o.listTools, "list-tools", false, "list the built-in and MCP tools")
	f.BoolVar(&o.listMCPs, "list-mcps", false, "list the MCP servers")
	f.BoolVar(&o.listSkills, "list-skills", false, "list the skills")
	o.skillsDirs.declare(f, "skills-dirs", "add a `folder` of skills; alone, print the folders")
	f.BoolVar(&o.wizard, "config", false, "run the set-up wizard")
	f.StringVar(&o.settings, "settings", "", "merge this `YAML` into the settings; alone, open them in $EDITOR")
	f.BoolVar(&o.resetSettings, "reset-settings", false, "back up the settings and restore the defaults")
	f.BoolVar(&o.dirs, "dirs", false, "print where pillion keeps its files")
	f.Lookup("settings").NoOptDefVal = bare

	cmd.MarkFlagsMutuallyExclusive("continue", "continue-last")
	cmd.MarkFlagsMutuallyExclusive("chat", "json", "events")
	cmd.MarkFlagsMutuallyExclusive("agent", "api")
	cmd.MarkFlagsMutuallyExclusive("plan", "run-plan")
	cmd.MarkFlagsMutuallyExclusive("no-review", "review-mode")
	cmd.MarkFlagsMutuallyExclusive("no-stdin", "stdin-image")
	_ = cmd.RegisterFlagCompletionFunc("continue", a.completeSessions) // fails only for an unknown flag
	return cmd
}

// settingFlags declares the flags that stand for settings, bound to cfg.
func settingFlags(f *pflag.FlagSet, cfg *config.Config) {
	f.StringVarP((*string)(&cfg.ReviewMode), "review-mode", "V", string(cfg.ReviewMode), "the `mode` of approval: auto, always or never")
	f.StringVar(&cfg.Check, "check", cfg.Check, "test the proposal with this `command`, in the shadow")
	f.BoolVarP(&cfg.Think, "think", "t", cfg.Think, "let the model reason first")
	f.BoolVar(&cfg.WebSearch, "web-search", cfg.WebSearch, "let the agent search and read the web")
	f.StringVarP(&cfg.Role, "role", "r", cfg.Role, "the role's `name`")
	f.BoolVar(&cfg.NoInstructions, "no-instructions", cfg.NoInstructions, "do not send AGENTS.md")
	f.StringVarP((*string)(&cfg.Format), "format", "f", string(cfg.Format), "ask for markdown, json or a `key` of format-text")
	f.Lookup("format").NoOptDefVal = string(config.FormatMarkdown)
	f.BoolVar(&cfg.Minimal, "minimal", cfg.Minimal, "ask for the bare answer, one item per line")
	f.BoolVar(&cfg.Raw, "raw", cfg.Raw, "print the answer unrendered, as it arrives")
	f.IntVar(&cfg.WordWrap, "word-wrap", cfg.WordWrap, "wrap rendered Markdown at this many `columns`")
	f.BoolVar(&cfg.HideToolStatus, "hide-tool-status", cfg.HideToolStatus, "show no status line or tool records")
	f.BoolVarP(&cfg.ShowTokenUsage, "show-token-usage", "s", cfg.ShowTokenUsage, "print token counts on stderr")
	f.IntVar(&cfg.MaxRetries, "max-retries", cfg.MaxRetries, "how often to retry a failed request")
	f.IntVar(&cfg.MaxToolRounds, "max-tool-rounds", cfg.MaxToolRounds, "most rounds of tool calls in a turn")
	f.StringVarP(&cfg.HTTPProxy, "http-proxy", "x", cfg.HTTPProxy, "proxy `URL` for API calls")
	f.BoolVarP(&cfg.Debug, "debug", "D", cfg.Debug, "trace requests and tool calls on stderr")
}

func (o *askOptions) given(name string) bool { return o.flags != nil && o.flags.Changed(name) }

// override sets the settings that flags were given for. The settings are loaded
// after the flags are parsed, since --workspace says where they come from.
func (o *askOptions) override(cfg *config.Config) (err error) {
	if o.flags == nil {
		return nil
	}
	cfg.Override(o.api, o.model)
	bound := pflag.NewFlagSet("", pflag.ContinueOnError)
	settingFlags(bound, cfg)
	o.flags.Visit(func(f *pflag.Flag) {
		if f.Value.Type() == "int" && strings.HasPrefix(f.Value.String(), "-") {
			err = exit.Usagef("--%s takes a number from 0 up", f.Name)
		} else if bound.Lookup(f.Name) != nil {
			err = cmp.Or(err, bound.Set(f.Name, f.Value.String()))
		}
	})
	err = cmp.Or(err, cfg.Format.UnmarshalText([]byte(cfg.Format)))
	cfg.SkillsDirs = append(cfg.SkillsDirs, o.skillsDirs.values...)
	if o.noReview {
		cfg.ReviewMode = policy.Never
	}
	cfg.ReviewMode = policy.Mode(strings.ToLower(string(cfg.ReviewMode)))
	if !slices.Contains([]policy.Mode{policy.Auto, policy.Always, policy.Never}, cfg.ReviewMode) {
		return exit.Usagef("--review-mode is auto, always or never, not %q", cfg.ReviewMode)
	}
	return err
}

// request returns a request with the options that the flags give, and nothing to ask yet.
func (o *askOptions) request(cfg *config.Config) chat.AskArgs {
	args := chat.AskArgs{Plan: o.plan, Propose: o.propose, Agent: o.agent, ModelIsSet: o.api != "" || o.model != ""}
	if o.agent != "" {
		args.Model = o.model
	}
	args.Pipe = chat.PipeOptions{Minimal: cfg.Minimal, Format: string(cfg.Format)}
	if o.runPlan {
		args.Action = chat.RunPlan
	}
	return args
}
