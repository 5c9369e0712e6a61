package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/wizard"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/workspace/text"
)

func newConfigCommand(a *app) *cobra.Command {
	cmd := group("config", "Show and change the settings",
		newConfigShowCommand(a),
		newConfigSetCommand(a),
		&cobra.Command{
			Use: "unset KEY", Short: "Return a key to its default", Args: cobra.ExactArgs(1), ValidArgsFunction: completeKey,
			RunE: func(_ *cobra.Command, args []string) error {
				key, err := legacy.ParseKey(args[0], a.tool)
				if err != nil {
					return err
				}
				return a.changeSettings("Unset "+key.String(), func(file string) error { return config.Unset(file, key) })
			},
		},
		&cobra.Command{
			Use: "edit", Short: "Open the settings file in $EDITOR, and check it", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return a.editSettings("") },
		},
		newConfigInitCommand(a),
		&cobra.Command{
			Use: "import", Short: "Copy the settings of Mods, ModSearch and ModLens", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				unread, err := a.importSettings(a.stdout)
				if err == nil && unread != nil {
					err = fmt.Errorf("nothing could be read from %s; correct it and import again", strings.Join(unread, " or "))
				}
				return err
			},
		},
		&cobra.Command{
			Use: "schema", Short: "Print the JSON Schema of the settings file", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				_, err := a.stdout.Write(config.Schema())
				return err
			},
		},
	)
	cmd.AddCommand(a.forCompat().ConfigCommands()...)
	return cmd
}

func newConfigSetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set KEY [VALUE]",
		Short: "Change one key, keeping the file's comments",
		Long: `Change one key, keeping the file's comments. The spellings of ModSearch and
ModLens work too. Leave out the value of an API key to type it unseen or pipe it in.`,
		Example: `  pillion config set review-mode always
  pillion config set fallback anthropic,ollama/qwen3
  pillion config set apis.openai.api-key
  pbpaste | pillion config set tavily.apiKey`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 {
				return errors.New("put a value of several words in quotes")
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		ValidArgsFunction: completeKey,
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := legacy.ParseKey(args[0], a.tool)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				value, err := a.readSecret(cmd.Context(), key)
				if err != nil {
					return err
				}
				args = append(args, value)
			}
			done := "Set " + key.String()
			if key.Removes(args[1]) {
				done = "Unset " + key.String()
			}
			if err := a.changeSettings(done, func(file string) error { return config.Set(file, key, args[1]) }); err != nil {
				return err
			}
			if a.tool == "" && strings.HasPrefix(key.String(), "vision.providers.") && !strings.HasPrefix(args[0], "vision.") {
				a.say("That is for reading images. The agent's providers are under apis, as in apis.openai.api-key.")
			}
			cfg, err := config.Load(".")
			if err != nil {
				a.host.Warn(err.Error())
				return nil
			}
			a.warnIfOverridden(cfg, strings.Split(key.String(), ".")...)
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false) // a value may start with a dash
	return cmd
}

// readSecret reads a key's value from a hidden prompt, or one piped line.
func (a *app) readSecret(ctx context.Context, key config.Key) (string, error) {
	if !key.Secret() || terminal.IsTerminal(a.stdin) && a.console() == nil {
		return "", exit.Usagef("%s needs a value", key)
	}
	if terminal.IsTerminal(a.stdin) {
		return wizard.AskSecret(ctx, a.console(), key.String())
	}
	first := make(chan string, 1)
	go func() {
		lines := bufio.NewScanner(a.stdin)
		lines.Scan()
		first <- strings.TrimSpace(strings.TrimPrefix(lines.Text(), text.BOM))
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-first:
		if line == "" {
			return "", fmt.Errorf("no key on standard input; %s was not changed", key)
		}
		return line, nil
	}
}

// warnIfOverridden says when a value just saved will not be the one that counts.
func (a *app) warnIfOverridden(cfg *config.Config, path ...string) {
	source := cfg.Source(path...)
	if source.Layer == config.FromEnv || source.Layer == config.FromProject && (path[0] == "check" || path[0] == "default-model") {
		a.host.Warn(fmt.Sprintf("%s is also set by %s, which wins", strings.Join(path, "."), source.Position))
	}
}

func newConfigInitCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write a settings file that explains itself", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if force {
				return a.resetSettings()
			}
			file := config.Dirs().Config
			if own := a.tool.File(); own != "" && len(legacy.Unimported()) > 0 {
				return fmt.Errorf("%s is in use; `%s config import` copies it, and --force starts afresh", own, a.tool)
			}
			a.warnOfHiding(legacy.Unimported())
			err := config.Init(file)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists; --force backs it up and starts afresh", file)
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.stdout, "Wrote", file)
			return err
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the file, keeping a backup")
	return cmd
}
