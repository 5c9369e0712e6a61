package chat

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"pillion/commands/config"
	"pillion/engines/agent"
	"pillion/engines/httpx"
	"pillion/workspace"
)

const (
	maxRoleBytes = 1 << 20
	roleTimeout  = 10 * time.Second
)

var formats = map[string]string{
	"markdown": "Format the answer as Markdown, with no fence around the whole.",
	"json":     "Answer with one JSON object and nothing else, with no fence around it.",
}

// systemPrompt returns the model's instructions. They hold nothing that changes
// within a session, so that vendors can cache them.
func (t *turn) systemPrompt(ctx context.Context, hasTools bool) (string, error) {
	cfg, pipe := t.Config, t.args.Pipe
	var parts []string
	if !pipe.Minimal {
		parts = append(parts, agent.PromptText(agent.Identity, cfg.Prompts))
	}
	if hasTools {
		parts = append(parts, agent.PromptText(agent.ToolSelection, cfg.Prompts))
	}
	began := time.Now()
	if len(t.session.Turns) > 0 {
		began = t.session.Turns[0].Time.Local()
	}
	parts = append(parts, fmt.Sprintf("Workspace: %s. OS: %s. Date: %s.", t.Workspace.Root(), runtime.GOOS, began.Format(time.DateOnly)))
	if hasTools && !pipe.Minimal {
		parts = append(parts, t.orientation(ctx)...)
	}
	if t.sendsInstructions() {
		parts = append(parts, t.instructions()...)
	}
	style, err := t.style(ctx)
	return strings.Join(slices.DeleteFunc(append(parts, style...), func(s string) bool { return s == "" }), "\n\n"), err
}

// style returns how the answer is asked for: the role's lines, and the format.
func (t *turn) style(ctx context.Context) ([]string, error) {
	cfg, pipe := t.Config, t.args.Pipe
	lines, err := t.role(ctx, cmp.Or(t.args.Role, cfg.Role, "default"))
	if err != nil {
		return nil, err
	}
	parts := slices.Clone(lines)
	if name := pipe.Format; name != "" {
		text := cmp.Or(cfg.FormatText[name], formats[name])
		if text == "" {
			return nil, fmt.Errorf("there is no format %q; use markdown, json, or a key of format-text", name)
		}
		parts = append(parts, text)
	}
	if pipe.Minimal {
		parts = append(parts, "Give the answer alone: no introduction, explanation or Markdown. "+
			"Put each item of a list on its own line, with no bullet or number.")
	}
	return parts, nil
}

// role returns a role's lines, with those that are addresses loaded.
func (t *turn) role(ctx context.Context, name string) ([]string, error) {
	lines, ok := t.Config.Roles[name]
	if !ok && name != "default" {
		return nil, fmt.Errorf("there is no role %q; the roles are: %s", name, strings.Join(slices.Sorted(maps.Keys(t.Config.Roles)), ", "))
	}
	if t.Config.Source("roles", name).Layer == config.FromProject {
		return lines, nil
	}
	lines = slices.Clone(lines)
	for i, line := range lines {
		var err error
		lines[i], err = t.loadRoleLine(ctx, line)
		if err != nil {
			return nil, fmt.Errorf("role %s: %w", name, err)
		}
	}
	return lines, nil
}

func (t *turn) loadRoleLine(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, roleTimeout)
	defer cancel()
	var body io.ReadCloser
	var err error
	if path, ok := strings.CutPrefix(line, "file://"); ok {
		body, err = os.Open(workspace.ExpandHome(path))
	} else if (strings.HasPrefix(line, "http://") || strings.HasPrefix(line, "https://")) && !strings.ContainsAny(line, " \n") {
		body, err = t.download(ctx, line)
	} else {
		return line, nil
	}
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxRoleBytes+1))
	if len(data) > maxRoleBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", line, maxRoleBytes>>20)
	}
	return workspace.NewContent(data, 0).Text, err
}

// download gets an address from the user's own settings, which may be private.
func (t *turn) download(ctx context.Context, url string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	client, err := httpx.Guard{AllowPrivate: true, Proxy: t.Config.HTTPProxy}.Client()
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, fmt.Errorf("%s answered %s", req.URL.Redacted(), resp.Status)
	}
	return resp.Body, nil
}
