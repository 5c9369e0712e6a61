package langserver

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// cargoCheck stands in for rust-analyzer, which does not report most of the compiler's errors.
func cargoCheck() *program {
	return &program{
		name: "cargo check", command: "cargo", wholeProject: true,
		args:            []string{"check", "--workspace", "--all-targets", "--keep-going", "--offline", "--message-format=json"},
		env:             []string{"RUSTUP_AUTO_INSTALL=0"},
		runsProjectCode: true, // build scripts and macros
		compile:         runCargo, masks: masksAll,
	}
}

// cargoMessage is one line of what cargo prints.
type cargoMessage struct {
	Reason    string
	Filenames []string // of an artifact
	Message   struct {
		Level, Message string
		Code           struct{ Code string }
		Spans          []rustSpan
	}
}

type rustSpan struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Column    int    `json:"column_start"`
	Primary   bool   `json:"is_primary"`
	Label     string
	Expansion *struct{ Span rustSpan } // where the macro that it lies in was called
}

func runCargo(ctx context.Context, c compiler, files []string) (report, error) {
	const unread = "cargo check does not compile it: no mod names it, or a feature that is off"
	byWorkspace := map[string]compiled{}
	return c.eachProject(files, "Cargo.toml", unread, func(dir string) (compiled, error) {
		// Cargo names files from the root of its workspace, and checks all of that.
		out, err := c.run(ctx, dir, "locate-project", "--workspace", "--offline", "--message-format=plain")
		if err != nil {
			return compiled{}, err
		}
		if out.exitCode != 0 {
			return compiled{}, out.failure()
		}
		root := filepath.Dir(strings.TrimSpace(out.stdout))
		result, done := byWorkspace[root]
		if !done {
			result, err = c.checkCrates(ctx, dir, root)
			byWorkspace[root] = result
		}
		return result, err
	})
}

// checkCrates runs cargo in dir, which lies in the cargo workspace at the absolute path root.
func (c compiler) checkCrates(ctx context.Context, dir, root string) (compiled, error) {
	var result compiled
	out, err := c.run(ctx, dir, c.args...)
	if err != nil {
		return result, err
	}
	var artifacts []string
	for line := range strings.Lines(out.stdout) {
		var m cargoMessage
		if json.Unmarshal([]byte(line), &m) != nil {
			continue // a build script's own output
		}
		if m.Reason == "compiler-artifact" && strings.Contains(line, `"package_id":"path+`) {
			artifacts = append(artifacts, m.Filenames...)
		}
		if f, ok := c.rustError(root, m); ok && !slices.Contains(result.findings, f) { // a library and its tests both report it
			result.findings = append(result.findings, f)
		}
	}
	if len(result.findings) > 0 {
		return result, nil
	}
	if out.exitCode != 0 {
		return result, out.failure()
	}
	result.sources, err = c.rustSources(ctx, root, artifacts)
	return result, err
}

// rustError returns the error in a message, at the place in the workspace that caused it.
func (c compiler) rustError(root string, m cargoMessage) (finding, bool) {
	i := slices.IndexFunc(m.Message.Spans, func(s rustSpan) bool { return s.Primary })
	if m.Message.Level != "error" || i < 0 {
		return finding{}, false
	}
	span, message := m.Message.Spans[i], m.Message.Message
	if span.Label != "" {
		message += ": " + span.Label
	}
	for {
		file, ok := c.rel(".", workspace.PathFrom(root, span.File))
		if ok || span.Expansion == nil {
			return finding{file, span.Line, span.Column, m.Message.Code.Code, message}, ok
		}
		span = span.Expansion.Span
	}
}

// rustSources returns the files that went into some artifacts. The compiler lists
// them in a makefile beside each, which only a program in the place can read.
func (c compiler) rustSources(ctx context.Context, root string, artifacts []string) (map[string]bool, error) {
	argv := []string{"cat"}
	for _, artifact := range artifacts {
		dir, name := path.Split(filepath.ToSlash(artifact))
		if name, ok := strings.CutSuffix(name, ".rmeta"); ok {
			argv = append(argv, dir+strings.TrimPrefix(name, "lib")+".d")
		}
	}
	var makefiles bytes.Buffer
	if _, err := c.place.Run(ctx, Command{Argv: argv, Stdout: &makefiles}); err != nil {
		return nil, err
	}
	var paths []string
	for line := range strings.Lines(makefiles.String()) {
		if source, ok := strings.CutSuffix(strings.TrimSpace(line), ":"); ok {
			paths = append(paths, workspace.PathFrom(root, strings.ReplaceAll(source, `\ `, " ")))
		}
	}
	for file := range c.tree.files {
		if path.Base(file) == "build.rs" { // it is built and run, not checked
			paths = append(paths, file)
		}
	}
	return c.listed(".", paths), nil
}
