package doctor

import (
	"context"
	"sync"
	"time"

	"pillion/commands/project"
	"pillion/editors"
	"pillion/editors/install"
	"pillion/engines/secret"
)

// editorFindings asks each editor at once, since some take a moment to answer.
func editorFindings(*project.Env) []Finding {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ctx = install.WithEnv(ctx, secret.Environ())
	findings := make([]Finding, len(editors.All))
	var wg sync.WaitGroup
	for i, editor := range editors.All {
		wg.Go(func() { findings[i] = editorFinding(ctx, editor) })
	}
	wg.Wait()
	return findings
}

func editorFinding(ctx context.Context, editor editors.Editor) Finding {
	f := Finding{Section: "Editors", Name: editor.Name, Enabled: true}
	binary, err := editors.Binary()
	if err != nil {
		f.Detail = err.Error()
		return f
	}
	setup := "pillion setup " + editor.Name
	switch state, err := editor.Inspect(ctx, binary); {
	case err != nil:
		f.Detail = err.Error()
	case state.Version == "":
		f.Detail = "not on PATH"
	case !state.SetUp:
		f.Detail, f.Fix = state.Version+", not set up", setup
	case state.Problem != "":
		f.Detail, f.Fix, f.Broken = state.Version+", outdated: "+state.Problem, setup, true
	default:
		f.Detail, f.Ready = state.Version+", set up", true
	}
	return f
}
