package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pillion/engines/agent/policy"
)

// Approve asks whether the agent may do one thing, showing exactly what.
func (c *Console) Approve(ctx context.Context, q policy.Question) (policy.Answer, error) {
	fmt.Fprintln(c.Out, c.Yellow(c.Bold(Visible(q.Title))))
	for line := range strings.Lines(Visible(q.Detail)) {
		fmt.Fprintln(c.Out, "  "+strings.TrimSuffix(line, "\n"))
	}
	options := []Option{{'y', "once"}, {'n', "deny"}}
	if q.Always != "" {
		options = append(options, Option{'a', "always: " + Visible(q.Always)})
	}
	key, err := c.Choose(ctx, "Allow?", append(options, Option{'c', "cancel the run"})...)
	switch {
	case errors.Is(err, ErrInterrupted) || key == 'c':
		return policy.Cancel, nil
	case err != nil:
		return policy.Deny, err
	case key == 'y':
		return policy.AllowOnce, nil
	case key == 'a':
		return policy.AllowAlways, nil
	}
	return policy.Deny, nil
}
