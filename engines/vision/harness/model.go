package harness

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ActiveModel returns the model that last answered in an agent's session for
// the project, or "" if that cannot be read. project is absolute.
func ActiveModel(ctx context.Context, agent Name, project string) (model, provider string) {
	var list []transcript
	var pinned string
	switch agent {
	case OpenCode:
		return openCodeModel(ctx, project)
	case Codex:
		list, pinned = codexTranscripts(), os.Getenv("CODEX_THREAD_ID")
	case ClaudeCode:
		list, pinned = transcripts(agent, project, true), os.Getenv("CLAUDE_CODE_SESSION_ID")
	case Pi:
		list = transcripts(agent, project, true)
	}
	if own := ofSession(list, pinned); len(own) > 0 {
		model, provider, _ = lastModel(own[0].path)
		return model, provider
	}
	for _, t := range list[:min(len(list), 20)] {
		model, provider, cwd := lastModel(t.path)
		// Folder names collide, and Codex has none, so the record decides.
		if model != "" && (within(project, cwd) || within(cwd, cmp.Or(t.project, project))) {
			return model, provider
		}
	}
	return "", ""
}

func codexTranscripts() (found []transcript) {
	_ = filepath.WalkDir(filepath.Join(codexHome(), "sessions"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			found = append(found, transcriptsIn(path, "")...)
		}
		return nil
	})
	return newestFirst(found)
}

// lastModel reads the two ends of a transcript: the start says where the
// session ran, and the end which model runs now.
func lastModel(path string) (model, provider, cwd string) {
	const window = 512 << 10
	f, err := os.Open(path)
	if err != nil {
		return "", "", ""
	}
	defer f.Close()
	ends := io.Reader(f)
	if info, err := f.Stat(); err == nil && info.Size() > 2*window {
		ends = io.MultiReader(io.LimitReader(f, window), strings.NewReader("\n"), io.NewSectionReader(f, info.Size()-window, window))
	}
	for r := range records(ends, func(line []byte) bool { return cwd == "" || bytes.Contains(line, []byte(`"model"`)) }) {
		cwd = cmp.Or(cwd, r.Cwd, r.Payload.Cwd)
		switch m := r.Message; {
		case r.Type == "turn_context" && r.Payload.Model != "":
			model = r.Payload.Model
		// Claude Code files its own notices under a made-up model.
		case m.Role == "assistant" && m.Model != "" && m.Model != "<synthetic>" && !r.Sidechain:
			model, provider = m.Model, m.Provider
		}
	}
	return model, provider, cwd
}
