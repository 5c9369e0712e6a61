package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/lsp/command"
	"pillion/lsp/label"
)

const requestFailed = jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed)

// commandNames lists what workspace/executeCommand takes: the verbs, and the commands
// on the editor's own views.
func commandNames() (names []string) {
	for _, verb := range commands.Verbs(commands.LSP) {
		names = append(names, command.Prefix+verb.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(viewCommands())) {
		names = append(names, command.Prefix+name)
	}
	return names
}

func (s *server) execute(ctx context.Context, p *protocol.ExecuteCommandParams) (any, error) {
	result, err := s.dispatchCommand(ctx, p)
	if err == nil {
		return result, nil
	}
	if !s.client.Extension && !s.client.ShowsCommandErrors {
		s.client.ShowMessage(protocol.MessageTypeError, err.Error())
	}
	if _, coded := errors.AsType[*jsonrpc2.Error](err); !coded {
		err = jsonrpc2.NewError(requestFailed, err.Error())
	}
	return nil, err
}

func (s *server) dispatchCommand(ctx context.Context, p *protocol.ExecuteCommandParams) (any, error) {
	name, ours := strings.CutPrefix(p.Command, command.Prefix)
	if run := viewCommands()[name]; ours && run != nil {
		return run(ctx, s, p)
	}
	if verb := commands.Lookup(name); ours && verb != nil && verb.Fronts&commands.LSP != 0 {
		return s.runVerb(ctx, verb, p)
	}
	return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "there is no command %q", p.Command)
}

// runVerb starts a verb as a job, or answers with the result of one that only lists.
func (s *server) runVerb(ctx context.Context, verb *commands.Verb, p *protocol.ExecuteCommandParams) (any, error) {
	args, _ := verb.Decode(nil)
	where, err := command.Decode(p, verb.Bare, args)
	if err != nil {
		return nil, err
	}
	if verb.Lists {
		return s.list(ctx, verb, args, where)
	}
	again := command.New("Try again", verb.Name, args, where) // before the verb completes args
	return s.run(ctx, verb, args, func() (*request, error) {
		r, err := s.requestAt(where)
		if err != nil {
			return nil, command.Invalid(p, err)
		}
		r.again = &again
		return r, nil
	})
}

// run starts a verb as a job. It calls locate once the earlier decisions have ended and the reviews are up to date.
func (s *server) run(ctx context.Context, verb *commands.Verb, args any, locate func() (*request, error)) (any, error) {
	if verb.Decides != "" { // in the order of the user's keys
		earlier, started := s.lastDecision, make(chan struct{})
		defer close(started)
		s.lastDecision = started
		jsonrpc2.Async(ctx)
		if err := s.awaitDecisions(ctx, earlier); err != nil {
			return nil, err
		}
	}
	if ref := commands.RefOf(args); ref != nil {
		if verb.Decides == "" {
			jsonrpc2.Async(ctx)
		}
		if err := s.refreshReviews(ctx, ref.ID); err != nil {
			return nil, err
		}
	}

	s.starting.Lock()
	defer s.starting.Unlock()
	r, err := locate()
	if err != nil {
		return nil, err
	}
	call, err := s.call(verb, args, r)
	if err != nil {
		return nil, err
	}
	return s.start(call, r), nil
}

// call completes a verb's arguments from the editor's state.
func (s *server) call(verb *commands.Verb, args any, r *request) (call commands.Call, err error) {
	place, err := s.placeOf(r, args)
	if err != nil {
		return call, err
	}
	if ref := commands.RefOf(args); ref != nil && !s.leftToTheVerb(verb, ref, r) {
		under, err := s.chosen(r, ref)
		if err != nil {
			return call, err
		}
		place.Proposal = proposalPlace(under, r)
	}
	call, err = verb.Call(args, place)
	if err != nil {
		return call, err
	}
	if ref := commands.RefOf(call.Args); ref != nil && ref.ID != "" {
		err = s.admit(call.Verb, ref, r)
	}
	return call, err
}

// list answers with a verb's result. It may read the disk, so later messages do not wait for it.
func (s *server) list(ctx context.Context, verb *commands.Verb, args any, where command.Where) (any, error) {
	r, err := s.requestAt(where)
	if err != nil {
		return nil, err
	}
	call, err := s.call(verb, args, r)
	if err != nil {
		return nil, err
	}
	jsonrpc2.Async(ctx)
	env, err := s.env(r.root, job.HostFunc(func(event.Event) {}))
	if err != nil {
		return nil, err
	}
	out, err := call.Run(ctx, env)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(out.Result)
	return protocol.LSPAny(data), err
}

// env returns the environment of a job, with the settings as they are now.
func (s *server) env(root string, host job.Host) (*project.Env, error) {
	cfg, err := s.configs.Current(root)
	if err != nil {
		return nil, err
	}
	return s.service.Env(root, cfg, host)
}

// only returns the one thing that fits. With none or several, its error says
// what there is.
func only[T any](fitting []T, noun, id string, describe func(T) (id, title string)) (one T, err error) {
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) == 0 && id != "":
		return one, fmt.Errorf("%s is no %s", id, noun)
	case len(fitting) == 0:
		return one, errors.New("there is no " + noun)
	}
	var names []string
	for _, thing := range fitting {
		id, title := describe(thing)
		names = append(names, fmt.Sprintf("%q (%s)", id, prose.Line(title, label.TitleWidth/2)))
	}
	return one, fmt.Errorf("there is more than one %s; name one of %s", noun, strings.Join(names, ", "))
}
