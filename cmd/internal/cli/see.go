package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/engines/vision"
)

func newSeeCommand(a *app) *cobra.Command {
	see := newAnalyzeCommand(a, "see")
	analyze := newAnalyzeCommand(a, "analyze") // ModLens's name for its default command
	analyze.Hidden = true
	see.AddCommand(analyze)
	see.AddCommand(a.forCompat().SeeCommands()...)
	return see
}

// seeFlags is the command line of an analysis.
type seeFlags struct {
	commands.SeeArgs
	output, screenshot, extraBody string
	timeout                       int
	clipboard, json, allowPrivate bool
}

func newAnalyzeCommand(a *app, name string) *cobra.Command {
	var f seeFlags
	cmd := &cobra.Command{
		Use:   name + " [-i] IMAGE…",
		Short: commands.Summary("see"),
		Example: `  pillion see screenshot.png
  pillion see -i https://example.com/chart.png --prompt "focus on the axes"
  pillion see --page index.html --width 390 --reference mockup.png
  pillion see -I -p local | jq -r .result.ocr.full_text`,
		Args: cobra.ArbitraryArgs,
		// A command that has subcommands is otherwise offered no files.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, images []string) error {
			if err := f.complete(a, images); err != nil {
				return err
			}
			env, err := a.env(".")
			if err != nil {
				return err
			}
			if refusal := env.Config.Vision.Guards.Refusal(); refusal != "" {
				return fmt.Errorf("the guard denies this call: %s", refusal)
			}
			if f.allowPrivate {
				env.Config.Search.AllowPrivateNetwork = true
			}
			result, err := commands.ResultOf[*commands.SeeResult](cmd.Context(), env, "see", &f.SeeArgs)
			if result == nil {
				return err
			}
			// The result is printed even if the file cannot be written: it was paid for.
			return errors.Join(err, saveJSON(f.output, result), saveScreenshot(f.screenshot, result), a.print(result, f.json))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.Images, "input", "i", nil, "an image's `path` or URL, or - for standard input; may be repeated")
	flags.BoolVarP(&f.clipboard, "clipboard", "I", false, "read the image on the clipboard")
	flags.StringVar(&f.Page, "page", "", "look at this `URL` or HTML file as a browser renders it")
	flags.IntVar(&f.Width, "width", 0, "the page's width in `pixels` (default: the reference's, or 1280)")
	flags.StringVar(&f.Reference, "reference", "", "an `image` to compare with")
	flags.StringVar(&f.screenshot, "screenshot", "", "also write the page's picture to this PNG `file`")
	flags.BoolVar(&f.allowPrivate, "allow-private-network", false, "let images and pages come from private addresses, such as localhost")
	flags.StringVar(&f.Prompt, "prompt", "", "what to pay attention to")
	flags.StringVarP(&f.Options.Provider, "provider", "p", "",
		"use only this provider: "+strings.Join(vision.Builtins(), ", ")+" or an apis entry")
	flags.StringVarP(&f.Options.Model, "model", "m", "", "the first provider's model")
	flags.StringVarP(&f.output, "output", "o", "", "also write the JSON to this `file`")
	flags.BoolVar(&f.json, "json", false, "print JSON on a terminal too, and errors as JSON")
	flags.IntVar(&f.timeout, "timeout", int(vision.DefaultTimeout.Milliseconds()), "`milliseconds` for each attempt")
	flags.StringVar(&f.extraBody, "extra-body", "", "a JSON `object` to merge into API requests")
	flags.StringVar(&f.Options.ProviderBin, "provider-bin", "", "`path` of the agent's program")
	flags.StringVar(&f.Options.Workdir, "workdir", "", "`folder` that the agent runs in (default: a fresh one)")
	return cmd
}

// complete checks the flags, before anything is spent, and fills in SeeArgs.
func (f *seeFlags) complete(a *app, images []string) error {
	if err := f.completeSources(a, images); err != nil {
		return err
	}
	if f.timeout < 1 || f.timeout > 86_400_000 {
		return exit.Usagef("--timeout is in milliseconds, from 1 to 86400000")
	}
	f.Options.Timeout = time.Duration(f.timeout) * time.Millisecond
	if f.extraBody != "" {
		decoder := json.NewDecoder(strings.NewReader(f.extraBody))
		decoder.UseNumber()
		if !json.Valid([]byte(f.extraBody)) || decoder.Decode(&f.Options.ExtraBody) != nil || f.Options.ExtraBody == nil {
			return exit.Usagef(`--extra-body must be a JSON object, such as '{"temperature":0}'`)
		}
	}
	if f.Options.Workdir != "" {
		if info, err := os.Stat(f.Options.Workdir); err != nil || !info.IsDir() {
			return fmt.Errorf("--workdir %s is not a folder", f.Options.Workdir)
		}
		f.Options.Workdir, _ = filepath.Abs(f.Options.Workdir)
	}
	switch {
	case f.screenshot != "" && f.Page == "":
		return exit.Usagef("--screenshot needs --page")
	case f.isInput(f.output):
		return exit.Usagef("--output %s would overwrite the image", f.output)
	case f.isInput(f.screenshot):
		return exit.Usagef("--screenshot %s would overwrite an input", f.screenshot)
	}
	return nil
}

// completeSources gathers the images from flags, arguments and standard input.
func (f *seeFlags) completeSources(a *app, images []string) error {
	f.Images = append(f.Images, images...)
	if f.clipboard {
		f.Images = append(f.Images, vision.Clipboard)
	}
	noneNamed := len(f.Images) == 0 && f.Page == ""
	if noneNamed && (a.tool != "" || !a.stdinHasData()) {
		return exit.Usagef("name an image: -i PATH, -i URL, -i - for standard input, -I for the clipboard, or --page URL")
	}
	if noneNamed {
		f.Images = []string{"-"}
	}
	if i := slices.Index(f.Images, "/dev/stdin"); i >= 0 {
		f.Images[i] = "-"
	}
	f.Stdin = a.stdin
	inputs := f.inputs()
	first := slices.Index(inputs, "-")
	switch {
	case first >= 0 && slices.Contains(inputs[first+1:], "-"):
		return exit.Usagef("standard input can be read only once")
	case first >= 0 && terminal.IsTerminal(a.stdin):
		return exit.Usagef("-i - reads an image from a pipe, but standard input is a terminal")
	}
	return nil
}

func (f *seeFlags) inputs() []string { return slices.Concat(f.Images, []string{f.Page, f.Reference}) }

// isInput reports whether a file is one that the command reads.
func (f *seeFlags) isInput(path string) bool {
	target, err := os.Stat(path)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(f.inputs(), func(input string) bool {
		source, err := os.Stat(vision.LocalPath(input, "."))
		return err == nil && os.SameFile(source, target)
	})
}

// saveScreenshot writes the picture of the page, which is the first reading, unless path is empty.
func saveScreenshot(path string, result *commands.SeeResult) error {
	first := result.Readings[0].Result
	if path == "" || first == nil || first.Page == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, first.Page.Screenshot, 0o666)
}

// stdinHasData reports whether standard input is a pipe or a file.
func (a *app) stdinHasData() bool {
	info, err := a.stdin.Stat()
	return err == nil && (info.Mode()&os.ModeNamedPipe != 0 || info.Mode().IsRegular() && info.Size() > 0)
}
