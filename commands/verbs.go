// Package commands declares each thing that pillion can do, once, for all of its fronts.
//
// A verb is a function of a project.Env and typed arguments. Its file also declares it,
// which puts it in the table that the fronts read: the language server makes it a command,
// and the MCP server a tool. A front decodes the arguments with [Verb.Decode], completes
// them from where the user is with [Verb.Call], runs that, and draws the events and the [Outcome].
package commands

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/secret"
)

// Front is a set of the ways in which pillion is driven. The command line is not among
// them: it calls any verb, but its commands and flags are written by hand, since they follow the older tools.
type Front uint8

// The fronts.
const (
	LSP Front = 1 << iota
	MCP
)

// Verb is one row of the table.
type Verb struct {
	Name    string
	Summary string
	Fronts  Front
	// Bare is the JSON field that a lone string stands for, if there is one.
	Bare string
	// Kind is what its jobs are called. It is Name unless set.
	Kind string
	// Decides is set for a decision on hunks. Those are quick, and take effect in the order given.
	Decides event.Action
	// Revises marks a verb that makes the next revision of the proposal that it names.
	Revises bool
	// Converses marks a verb that takes a turn of the conversation that it names.
	Converses bool
	// Judges marks a verb that gives a verdict on the hunks that it names.
	Judges bool
	// Lists marks a verb that only answers a question from a front, and so is no job.
	Lists bool
	// ReadOnly marks a verb that changes nothing of the user's, and OpenWorld one that reaches other hosts. MCP clients are told both.
	ReadOnly, OpenWorld bool

	Args reflect.Type // a struct with json tags

	resolve func(args any, place project.Place) (Call, error)
}

// Result is what a verb returns. Its JSON form is for scripts.
type Result interface {
	// Markdown is the result for people.
	Markdown() string
}

// spec declares a verb. Run may return a result along with an error.
type spec[A any, R comparableResult] struct {
	Verb
	// Instead, if set, may pass the request on to another verb.
	Instead func(*A, project.Place) (verb string, args any)
	// Resolve, if set, completes the arguments from the place, refuses those that cannot
	// work, and gives the job a title. It must touch neither the disk nor the network.
	Resolve func(*A, project.Place) (title string, err error)
	Run     func(context.Context, *project.Env, A) (R, error)
	// Describe, if set, says what a result leaves for the user.
	Describe func(result R, title string) Outcome
}

type comparableResult interface {
	Result
	comparable
}

var table []*Verb

// declare adds a verb to the table.
func declare[A any, R comparableResult](s spec[A, R]) {
	v := &s.Verb
	v.Kind = cmp.Or(v.Kind, v.Name)
	v.Args = reflect.TypeFor[A]()
	v.resolve = func(args any, place project.Place) (Call, error) { return s.call(args.(*A), place) }
	table = append(table, v)
}

func (s *spec[A, R]) call(args *A, place project.Place) (Call, error) {
	if s.Instead != nil {
		if name, other := s.Instead(args, place); name != "" {
			return Lookup(name).Call(other, place)
		}
	}
	c := Call{Verb: &s.Verb, Args: args, Title: s.Summary, place: place}
	if s.Resolve != nil {
		var err error
		c.Title, err = s.Resolve(args, place)
		if err != nil {
			return Call{}, err
		}
	}
	c.run = func(ctx context.Context, e *project.Env, title string) (out Outcome, err error) {
		result, err := s.Run(ctx, e, *args)
		var none R
		if result == none {
			return out, err
		}
		if s.Describe != nil {
			out = s.Describe(result, title)
		}
		out.Result = result
		return out, err
	}
	return c, nil
}

// Verbs returns the verbs that a front has, by name.
func Verbs(front Front) []*Verb {
	verbs := slices.DeleteFunc(slices.Clone(table), func(v *Verb) bool { return v.Fronts&front == 0 })
	slices.SortFunc(verbs, func(a, b *Verb) int { return strings.Compare(a.Name, b.Name) })
	return verbs
}

// Lookup returns the verb of that name, or nil.
func Lookup(name string) *Verb {
	i := slices.IndexFunc(table, func(v *Verb) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return table[i]
}

// Summary returns what the verb of that name does, in one line.
func Summary(name string) string { return Lookup(name).Summary }

// Decode reads a JSON object, or nothing, as a pointer to the verb's arguments.
func (v *Verb) Decode(object json.RawMessage) (args any, err error) {
	args = reflect.New(v.Args).Interface()
	return args, DecodeStrictly(object, args)
}

// DecodeStrictly reads a JSON object, or nothing, and refuses a field that args lacks:
// a mistyped "hunks" must not mean all of them.
func DecodeStrictly(object json.RawMessage, args any) error {
	if len(object) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(args); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), "json: ", ""))
	}
	if ref := RefOf(args); ref != nil && ref.Hunks != nil && len(ref.Hunks) == 0 {
		return errors.New("hunks is empty; leave it out to mean all")
	}
	return nil
}

// RefOf returns the proposal that a pointer to arguments names, or nil if the verb is about none.
func RefOf(args any) *project.HunkRef {
	if named, ok := args.(interface{ Ref() *project.HunkRef }); ok {
		return named.Ref()
	}
	return nil
}

// Call completes a pointer to the verb's arguments from the place where they were
// given. It works from memory.
func (v *Verb) Call(args any, place project.Place) (Call, error) { return v.resolve(args, place) }

// Call is a request that is ready to run.
type Call struct {
	// Verb may be another than the one that was asked for: a search for a URL reads the page.
	Verb  *Verb
	Args  any
	Title string // one line, for progress and messages

	place project.Place
	run   func(ctx context.Context, e *project.Env, title string) (Outcome, error)
}

// Session returns the id of the conversation that the call will be part of, if that is
// known. For a request that starts one it makes the id, so that a front can show it at once.
func (c Call) Session(s *project.Service) string {
	ask, ok := c.Args.(*chat.AskArgs)
	if !ok {
		return c.place.Session
	}
	if ask.Session == "" && ask.Unsaved == nil {
		ask.Session = chat.NewID(s)
	}
	return ask.Session
}

// Run carries the call out. An outcome may come with an error: a turn that fails keeps
// its proposal, and of several images some may have been read.
func (c Call) Run(ctx context.Context, e *project.Env) (Outcome, error) {
	out, err := c.run(ctx, e, c.Title)
	out.addWaysOn(c, err)
	out.offerTests(e)
	out.approveUnattended(e)
	_, setupFault := errors.AsType[*llm.SetupError](err)
	asksTheModel := c.Verb.Converses || c.Verb.Revises
	keyRefused := asksTheModel && failover.KindOf(err) == failover.Auth
	out.NeedsSetup = setupFault || keyRefused || errors.Is(err, llm.ErrNoModel)
	if d := out.Document; d != nil && d.LookedUp && c.place.Session != "" {
		out.Session = c.place.Session
		found := event.Found{Kind: c.Verb.Name, Title: secret.Hide(c.Title), Markdown: secret.Hide(d.Markdown), Links: d.Links}
		chat.Note(e, out.Session, found)
	}
	return out, err
}

// Do runs a verb for a front that has no place to add. args points to its arguments.
func Do(ctx context.Context, e *project.Env, name string, args any) (Outcome, error) {
	v := Lookup(name)
	if v == nil {
		return Outcome{}, fmt.Errorf("there is no verb %q", name)
	}
	call, err := v.Call(args, project.Place{})
	if err != nil {
		return Outcome{}, err
	}
	return call.Run(ctx, e)
}

// ResultOf is Do for a front that draws the verb's own result, which is an R. The result is nil if the verb got nowhere.
func ResultOf[R Result](ctx context.Context, e *project.Env, name string, args any) (result R, err error) {
	out, err := Do(ctx, e, name, args)
	if out.Result != nil {
		result = out.Result.(R)
	}
	return result, err
}
