package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"pillion/cmd/internal/compat"
	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
	"pillion/commands"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/commands/job"
	"pillion/commands/project"
)

// app is one run of the command line. Results go to stdout, all else to stderr.
type app struct {
	stdin          *os.File
	stdout, stderr *os.File
	tool           legacy.Tool // whose name the program was started under, if any
	service        *project.Service
	host           *host
	printedJSON    bool
	// console returns the dialogue with the user, or nil without a terminal.
	console func() *terminal.Console
}

func newApp() *app {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, service: project.NewService(nil)}
	a.console = sync.OnceValue(func() *terminal.Console { return terminal.OpenConsole(a.stderr) })
	a.host = &host{app: a, status: terminal.NewStatus(a.stderr)}
	return a
}

func (a *app) close() {
	a.host.pause()
	a.service.Close()
}

// loadConfig reads the settings for the workspace at root.
func (a *app) loadConfig(root string) (*config.Config, error) { return legacy.LoadAs(a.tool, root) }

// env returns the environment for the workspace at dir. Empty means the
// configured workspace, or else the current folder. Its Config is the caller's
// own, to set flags on.
func (a *app) env(dir string) (*project.Env, error) {
	root := cmp.Or(dir, ".")
	cfg, err := a.loadConfig(root)
	if err == nil && dir == "" && cfg.BuiltinTools.Workspace != "" {
		root = cfg.BuiltinTools.Workspace
		cfg, err = a.loadConfig(root)
	}
	if err != nil {
		return nil, err
	}
	a.warnOf(cfg)
	a.host.env, err = a.service.Env(root, cfg, a.host)
	return a.host.env, err
}

// jobEnv returns the environment of one job among many, with the settings as they are now. It is safe for concurrent use.
func (a *app) jobEnv(root string, host job.Host) (*project.Env, error) {
	cfg, err := a.loadConfig(root)
	if err != nil {
		return nil, err
	}
	return a.service.Env(root, cfg, host)
}

// forCompat gives the older tools' commands what they need of this run.
func (a *app) forCompat() compat.Run {
	return compat.Run{Tool: a.tool, Env: a.env, PrintJSON: a.printJSON, ChangeSettings: a.changeSettings}
}

func (a *app) warnOf(cfg *config.Config) {
	for _, problem := range cfg.Warnings {
		a.host.Warn(problem.String())
	}
}

// print writes a result as JSON when that is asked for or stdout is no
// terminal, and otherwise as a readable page.
func (a *app) print(result commands.Result, asJSON bool) error {
	if asJSON || !terminal.IsTerminal(a.stdout) {
		return a.printJSON(result)
	}
	return a.printMarkdown(result.Markdown())
}

func (a *app) printJSON(v any) error {
	a.host.pause()
	a.printedJSON = true
	return writeJSON(a.stdout, v)
}

// saveJSON serves --output, and does nothing without a path.
func saveJSON(path string, v any) error {
	if path == "" {
		return nil
	}
	var data bytes.Buffer
	if err := cmp.Or(writeJSON(&data, v), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.WriteFile(path, data.Bytes(), 0o666)
}

func writeJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// printMarkdown renders text on a terminal, and otherwise writes it as it is.
func (a *app) printMarkdown(text string) error {
	a.host.pause()
	w := a.markdownWriter()
	if _, err := io.WriteString(w, text); err != nil {
		return err
	}
	return w.Close()
}

func (a *app) markdownWriter() io.WriteCloser {
	if !terminal.IsTerminal(a.stdout) {
		return &lineEnder{w: a.stdout}
	}
	cfg := config.Default()
	if a.host.env != nil {
		cfg = a.host.env.Config
	}
	if cfg.Raw || cfg.Minimal || cfg.Format == config.FormatJSON {
		return &lineEnder{w: a.stdout, sanitize: true}
	}
	return rendered(a.stdout, cfg)
}

// rendered returns a writer of Markdown to a terminal.
func rendered(to *os.File, cfg *config.Config) io.WriteCloser {
	width := terminal.Width(to)
	return markdown.NewWriter(to, min(width, cmp.Or(cfg.WordWrap, width)), bool(terminal.PaletteOf(to)))
}

// lineEnder passes text on, and ends its last line on Close.
type lineEnder struct {
	w        io.Writer
	sanitize bool
	open     bool
}

func (l *lineEnder) Write(p []byte) (int, error) {
	text := p
	if l.sanitize {
		text = []byte(terminal.Sanitize(string(p)))
	}
	if len(text) > 0 {
		l.open = text[len(text)-1] != '\n'
	}
	_, err := l.w.Write(text)
	return len(p), err
}

func (l *lineEnder) Close() error {
	if !l.open {
		return nil
	}
	_, err := l.Write([]byte{'\n'})
	return err
}

// say tells the user something on stderr.
func (a *app) say(format string, args ...any) {
	a.host.pause()
	fmt.Fprintln(a.stderr, terminal.Sanitize(fmt.Sprintf(format, args...)))
}
