package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"slices"
)

// retry takes the last turn back and asks it again.
func (c *Conversation) retry(ctx context.Context, e *project.Env, changes AskArgs) (*AskResult, error) {
	turns := c.session.Turns
	if len(turns) == 0 {
		return nil, errors.New("the conversation has no turn to try again")
	}
	taken := turns[len(turns)-1]
	args, err := c.takeBackLastTurn(ctx, e, taken, changes)
	if err != nil {
		return nil, err
	}
	t := &turn{Env: e, conversation: c, session: c.session, args: args}
	result, err := t.run(ctx)
	if result != nil {
		return result, err
	}

	// The turn could not begin. It stays as a failed one, or the next retry would take back the turn before it.
	failed := t.record()
	if taken.HasEvents {
		failed.Request = taken.Request // without the changes, which may be the cause
	}
	failed.Prompt, failed.Pending = taken.Prompt, taken.Pending
	if beginErr := c.session.Begin(failed); beginErr != nil {
		return nil, errors.Join(err, beginErr)
	}
	t.Emit(event.TurnStarted{Turn: len(c.session.Turns), Prompt: taken.Prompt})
	addErr := c.session.Add(llm.Message{Role: llm.User, Text: taken.Prompt})
	t.Emit(event.TurnEnded{End: endOf(ctx, err), Error: secret.Hide(err.Error())})
	return nil, errors.Join(err, addErr)
}

// storedRequest is a request as its turn keeps it, to be tried again.
type storedRequest struct {
	AskArgs
	Place   project.Place `json:"place,omitzero"`
	Refines string        `json:"refines,omitempty"`
}

// maxStoredRequest keeps a large input, which the messages hold already, from being stored twice.
const maxStoredRequest = 256 << 10

// stored returns the request as JSON, or nil if it is too large to keep.
func (a *AskArgs) stored() json.RawMessage {
	size := len(a.Prompt) + len(a.Input) + len(a.Place.Reading)
	for _, image := range a.Images {
		size += len(image)
	}
	if size > maxStoredRequest {
		return nil
	}
	request := storedRequest{AskArgs: *a, Place: a.Place}
	if a.refines != nil {
		request.Refines = a.refines.ID
	}
	data, _ := json.Marshal(request) // it holds nothing that JSON cannot
	hidden := []byte(secret.Hide(string(data)))
	if !json.Valid(hidden) {
		return nil
	}
	return hidden
}

// takeBackLastTurn rewinds one turn, and returns its request with the changes in retry.
func (c *Conversation) takeBackLastTurn(ctx context.Context, e *project.Env, last session.Turn, retry AskArgs) (AskArgs, error) {
	request := storedRequest{AskArgs: AskArgs{Prompt: last.Prompt}}
	if last.HasEvents && json.Unmarshal(last.Request, &request) != nil {
		return retry, errors.New("the last request was too large to keep; rewind that turn and send it again")
	}
	args := request.AskArgs
	args.Place, args.Retry = request.Place, false
	args.Session, args.Unsaved, args.Pipe, args.ModelIsSet = retry.Session, retry.Unsaved, retry.Pipe, retry.ModelIsSet
	args.Propose = args.Propose || retry.Propose
	if retry.Prompt != "" {
		args.Prompt, args.Action = retry.Prompt, ""
	}
	if retry.Model != "" || retry.Agent != "" {
		args.Model, args.Agent = retry.Model, retry.Agent
	}
	args.addFrom(retry)
	if request.Refines != "" && request.Refines != last.StateBefore.Proposal {
		return retry, errors.New("the last turn refined a proposal from elsewhere; refine that again instead")
	}
	_, err := c.rewind(ctx, e, len(c.session.Turns))
	return args, err
}

// addFrom adds to a request that is tried again what the user has picked or attached since.
func (a *AskArgs) addFrom(retry AskArgs) {
	a.Role = cmp.Or(retry.Role, a.Role)
	a.Attach = appendNew(a.Attach, retry.Attach)
	a.Images = appendNew(a.Images, retry.Images)
	a.Web, a.Plan = a.Web || retry.Web, a.Plan || retry.Plan
	if a.Input != "" && retry.Input != "" {
		a.Input += "\n\n"
	}
	a.Input += retry.Input
	if retry.Place.Selects {
		a.Place = retry.Place
	}
}

func appendNew(list, more []string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
