package commands

import (
	"context"

	"pillion/workspace"
	"pillion/workspace/proposal"
)

func (e *Env) runCheck(context.Context, *workspace.Draft) (*proposal.Check, error) { return nil, nil }
