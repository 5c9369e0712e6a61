package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/llm"
	"pillion/workspace/proposal"
)

// work runs the agent, and gives it a bounded number of chances to repair edits
// that add errors or fail their check.
func (t *turn) work(ctx context.Context, message llm.Message) error {
	for retries := t.Config.CheckRetries; ; retries-- {
		before := t.draft.Changes()
		if err := t.send(ctx, message); err != nil {
			return err
		}
		if len(t.draft.Changes()) == 0 || !t.changed() && slices.Equal(before, t.draft.Changes()) {
			return nil
		}
		edited := !slices.Equal(before, t.draft.Changes())
		t.followDecisions()

		// An agent that changed nothing has said why, and is not asked again.
		canRepair := retries > 0 && edited
		found := t.diagnoseDraft(ctx)
		complaint := t.errorsComplaint(found)
		if complaint == "" || !canRepair { // code that is about to be mended is not worth testing
			if err := t.checkDraft(ctx); err != nil {
				return err
			}
			complaint = t.complaint()
		}
		if complaint == "" || !canRepair {
			return nil
		}
		if t.rewrites.taken || !t.agent.Model().Tools {
			complaint = t.plainComplaint(complaint, found)
		}
		message = llm.Message{Role: llm.User, Text: complaint}
	}
}

// send has the agent work on one message, and takes its answer in the form that was asked for.
func (t *turn) send(ctx context.Context, message llm.Message) error {
	if err := t.sendForCode(ctx, message); err != nil {
		return err
	}
	if t.args.Pipe.json() {
		return t.insistOnJSON(ctx)
	}
	return nil
}

// insistOnJSON asks once more if the answer is not JSON, or if the work ended without one, as on an edit's summary.
func (t *turn) insistOnJSON(ctx context.Context) error {
	isJSON := func() bool { return json.Valid([]byte(t.agent.Result().Last)) }
	if isJSON() {
		return nil
	}
	request := "Now give your answer, as one JSON object and nothing else."
	if strings.TrimSpace(t.agent.Result().Last) != "" {
		t.Warn("the answer is not JSON; asking again")
		request = "That is not valid JSON. Give the answer again, as one JSON object and nothing else."
	}
	if err := t.agent.Send(ctx, llm.Message{Role: llm.User, Text: request}); err != nil {
		return err
	}
	if !isJSON() {
		return ErrNotJSON
	}
	return nil
}

// ErrNotJSON ends a turn whose answer a script could not parse.
var ErrNotJSON = errors.New("the model was asked twice for JSON, and its answer is not valid JSON; try another model")

// checkDraft runs the check, unless the last one was of the draft as it is now.
func (t *turn) checkDraft(ctx context.Context) (err error) {
	if last := t.currentCheck(); last != nil && !project.NeedsInstall(last) {
		return nil
	}
	if t.Config.Check != "" {
		t.checkpoint()
	}
	t.checked = t.draft.Changes()
	t.check, err = t.RunCheck(ctx, t.draft)
	if t.check != nil {
		t.Emit(event.Checked{Check: t.check})
	}
	return err
}

// complaint returns what the agent must be told of the last check, or "" if that is nothing.
func (t *turn) complaint() string {
	switch {
	case t.check == nil:
		return ""
	case project.NeedsInstall(t.check) && t.Config.BuiltinTools.Shell:
		return fmt.Sprintf("`%s` could not test your edits, because %s. Install them, or say why not.", t.check.Command, t.check.Output)
	case t.check.Outcome != proposal.Failed:
		return ""
	}
	before := ""
	if t.check.Before == proposal.Failed {
		before = " It failed before your edits too."
	}
	return fmt.Sprintf("With your edits, `%s` fails with exit code %d.%s Fix it, or say why your edits are not the cause.\n\n%s",
		t.check.Command, t.check.ExitCode, before, fenced("", t.check.Output))
}
