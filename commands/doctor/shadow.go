package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/shell"
	"pillion/workspace/shadow"
)

func examineShadow(e *project.Env) []Finding {
	const section = "Shadow"
	s := e.NewShadow()
	mechanism := Finding{Section: section, Name: "mechanism", Ready: true, Enabled: true}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	var how shadow.Mechanism
	var why error
	session, err := s.Open(ctx, shadow.Options{Purpose: "check", Env: shell.Unattended()})
	if err == nil {
		defer session.Close()
		how, why = session.Mechanism()
	}
	switch {
	case err != nil:
		mechanism.Ready, mechanism.Broken, mechanism.Detail = false, true, err.Error()
		mechanism.Fix = "set shadow to auto, and see that " + e.Dirs.Cache + " is writable"
	case how == shadow.Overlay:
		mechanism.Detail = "overlay, mounted at the workspace's own path"
	case why != nil:
		mechanism.Detail = fmt.Sprintf("mirror in %s (%v)", e.Dirs.Cache, why)
	default:
		mechanism.Detail = "mirror in " + e.Dirs.Cache
	}

	guard := Finding{Section: section, Name: "guard", Ready: s.Guard() != "", Enabled: true}
	if guard.Detail = s.Guard() + " denies writes outside the shadow, temporary folders and caches"; !guard.Ready {
		guard.Detail = "this system cannot deny a command writes outside the shadow, and questions say so"
	}

	check := Finding{Section: section, Name: "check", Enabled: true, Detail: e.Config.Check}
	switch suggestion := project.SuggestCheck(e.Workspace.Root()); {
	case check.Detail == "":
		if check.Detail = "none: proposals are shown untested"; suggestion != "" {
			check.Fix = fmt.Sprintf("put `check: %s` in %s", suggestion, config.ProjectFile)
		}
	case e.Config.CheckFromProject():
		if check.Source, check.Ready = config.ProjectFile, e.Trusts(strings.TrimSpace(check.Detail)); !check.Ready {
			check.Fix = "you are asked to trust it before it first runs"
		}
	default:
		check.Ready = true
	}
	return []Finding{mechanism, guard, check}
}
