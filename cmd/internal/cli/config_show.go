package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
)

func newConfigShowCommand(a *app) *cobra.Command {
	var asJSON, changed bool
	cmd := &cobra.Command{
		Use:               "show [KEY]",
		Short:             "Print each value and where it is from, with keys masked",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeKey,
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := a.loadConfig(".")
			if err != nil {
				return err
			}
			a.warnOf(cfg)
			section := ""
			if len(args) > 0 {
				key, err := legacy.ParseKey(args[0], a.tool)
				if err != nil {
					return err
				}
				section = key.String() + "."
			}
			values := slices.DeleteFunc(append(cfg.Values(), config.VendorValues()...), func(v config.Value) bool {
				return !strings.HasPrefix(v.Key+".", section) || changed && v.Source.Layer == config.FromDefault
			})
			if asJSON {
				return a.printJSON(map[string]any{"file": cfg.File, "values": values})
			}
			return a.printValues(cmp.Or(cfg.File, "no settings file yet"), values)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&changed, "changed", false, "leave out the defaults")
	return cmd
}

func (a *app) printValues(heading string, values []config.Value) error {
	colors := terminal.PaletteOf(a.stdout)
	var page strings.Builder
	fmt.Fprintln(&page, colors.Dim("# "+heading))
	for _, v := range values {
		source := string(v.Source.Layer)
		if v.Source.Line > 0 {
			source += fmt.Sprint(", line ", v.Source.Line)
		} else if v.Source.File != "" {
			source += " " + v.Source.File
		}
		line := fmt.Sprintf("%-50s", terminal.Visible(v.Key+": "+v.String()))
		if v.Source.Layer == config.FromDefault {
			line = colors.Dim(line)
		}
		fmt.Fprintln(&page, line, colors.Dim("# "+source))
	}
	_, err := a.stdout.WriteString(page.String())
	return err
}
