package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/compat"
	"pillion/cmd/internal/terminal"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/commands/doctor"
	"pillion/engines/prose"
)

func newDoctorCommand(a *app) *cobra.Command {
	var asJSON, online bool
	var provider string
	load := func(root string) (*config.Config, error) {
		cfg, err := a.loadConfig(root)
		if err == nil && provider != "" {
			cfg.Vision.Provider = provider
		}
		return cfg, err
	}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what is set up and how to fix the rest; uses no network without --online",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := doctor.Examine(a.service, ".", load, a.host)
			if err != nil {
				return err
			}
			failed := 0
			if online {
				a.host.progress("Asking each configured model for one tool call")
				cfg, err := load(".")
				if err != nil {
					return err
				}
				failed = report.CheckModels(cmd.Context(), cfg)
			}
			if asJSON {
				err = a.printJSON(compat.DoctorReport(cmd.Context(), a.tool, a.service, report, load))
			} else {
				_, err = fmt.Fprint(a.stdout, formatReport(report, terminal.PaletteOf(a.stdout)))
			}
			if err == nil && failed > 0 {
				return fmt.Errorf("%s failed the check", prose.Count(failed, "model"))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&online, "online", false, "have each configured model make one small tool call")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	if a.tool == legacy.ModLens {
		cmd.Flags().StringVarP(&provider, "provider", "p", "", "report as if this image provider were preferred")
	}
	return cmd
}

func formatReport(report *doctor.Report, p terminal.Palette) string {
	widths := map[string]int{} // of the names in each section
	for _, f := range report.Findings {
		widths[f.Section] = max(widths[f.Section], len(f.Name))
	}
	var b strings.Builder
	section := ""
	for _, f := range report.Findings {
		if f.Section != section {
			section = f.Section
			fmt.Fprintf(&b, "\n%s\n", p.Bold(section))
		}
		width := widths[f.Section]
		mark, notes := p.Dim("-"), []string{}
		switch {
		case f.Broken:
			mark = p.Red("✗")
		case f.Ready && f.Enabled:
			mark = p.Green("✓")
		}
		if !f.Enabled {
			notes = append(notes, "disabled")
		}
		if f.Keys > 0 {
			notes = append(notes, prose.Count(f.Keys, "key"))
		}
		if f.Source != "" {
			notes = append(notes, "from "+f.Source)
		}
		line := terminal.Sanitize(f.Detail)
		if len(notes) > 0 {
			line += " " + p.Dim("("+terminal.OneLine(strings.Join(notes, ", "))+")")
		}
		for _, c := range f.Cooling {
			line += "\n" + p.Yellow(fmt.Sprintf("cooling for %s: %s", time.Until(c.Until).Round(time.Second), terminal.OneLine(c.Reason)))
		}
		if f.Fix != "" {
			line += "\n" + p.Dim("fix: "+terminal.OneLine(f.Fix))
		}
		line = strings.ReplaceAll(strings.TrimSpace(line), "\n", "\n"+strings.Repeat(" ", width+6))
		fmt.Fprintf(&b, "  %s %-*s  %s\n", mark, width, terminal.OneLine(f.Name), line)
	}
	return strings.TrimPrefix(b.String(), "\n")
}
