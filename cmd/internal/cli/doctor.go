package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/commands/doctor"
	"pillion/engines/prose"
)

func newDoctorCommand(a *app) *cobra.Command {
	var asJSON bool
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
		Short: "Show what is set up and how to fix the rest; uses no network",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := doctor.Examine(a.service, ".", load, a.host)
			if err != nil {
				return err
			}
			if asJSON && a.tool == legacy.ModSearch {
				return a.printJSON(doctor.ModSearchReport(a.service, report, a.loadConfig))
			}
			if asJSON && a.tool == legacy.ModLens {
				return a.printJSON(doctor.ModLensReport(cmd.Context(), a.service, report, load))
			}
			if asJSON {
				return a.printJSON(report)
			}
			_, err = fmt.Fprint(a.stdout, formatReport(report, terminal.PaletteOf(a.stdout)))
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	if a.tool == legacy.ModLens {
		cmd.Flags().StringVarP(&provider, "provider", "p", "", "report as if this image provider were preferred")
	}
	return cmd
}

func formatReport(report *doctor.Report, p terminal.Palette) string {
	width := 0
	for _, f := range report.Findings {
		width = max(width, len(f.Name))
	}
	var b strings.Builder
	section := ""
	for _, f := range report.Findings {
		if f.Section != section {
			section = f.Section
			fmt.Fprintf(&b, "\n%s\n", p.Bold(section))
		}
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
