package lsp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/engines/agent/event"
	"pillion/engines/lspwire"
	"pillion/lsp/chatdoc"
	"pillion/lsp/command"
	"pillion/lsp/document"
)

// The commands and requests of the chat document. Package chatdoc has the document itself.

// chatResult is the result of pillion.chat.
type chatResult struct {
	Session string  `json:"session"`
	URI     uri.URI `json:"uri"`
}

// openChat shows a conversation: the one that is named, a new one, or the workspace's latest.
func openChat(ctx context.Context, s *server, p *protocol.ExecuteCommandParams) (any, error) {
	var args struct {
		New bool `json:"new"`
	}
	where, err := command.Decode(p, "session", &args)
	if err != nil {
		return nil, err
	}
	r, err := s.requestAt(where)
	if err != nil {
		return nil, command.Invalid(p, err)
	}
	jsonrpc2.Async(ctx)
	c, ref := s.chats.For(r.root), cmp.Or(r.Session, s.sessionOf(r.doc))
	switch {
	case args.New:
		ref = ""
	case ref == "":
		ref, err = s.latestSession(r.root, c)
	}
	if err == nil {
		err = c.Switch(ref)
	}
	if err != nil {
		return nil, err
	}
	s.chats.Refresh(s.scene())
	s.helpers.Go(func() {
		if err := c.Show(s.ctx); err != nil && s.ctx.Err() == nil {
			s.client.ShowMessage(protocol.MessageTypeError, err.Error())
		}
	})
	return chatResult{c.State().Session, s.documents.URI(c.Path)}, nil
}

// sessionOf returns the conversation that an answer or a review diff belongs to, or "". d may be nil.
func (s *server) sessionOf(d *document.Document) string {
	if r := s.reviews.List().Get(d.Proposal()); r != nil {
		return r.Session
	}
	if d != nil && d.Meta != nil {
		return d.Meta.Session
	}
	return ""
}

// latestSession returns the workspace's latest conversation, or "" if it has none. That is the
// one that its chat shows, unless another has had a turn since the chat turned to that one.
func (s *server) latestSession(root string, c *chatdoc.Chat) (string, error) {
	resolved, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	all, err := s.service.Sessions.ListIn(resolved)
	if shown := c.State().Session; len(all) == 0 || shown != "" && all[0].Updated.Before(c.Since()) {
		return shown, err
	}
	return all[0].ID, err
}

// followChat keeps a chat document that the editor has opened up to date.
func (s *server) followChat(d *document.Document) {
	c := s.chats.Adopt(d)
	follow := c.Follow(s.ctx)
	s.helpers.Go(func() {
		// After a restart the document is there before its conversation, which is gone if it never had a turn.
		if c.State().Session == "" && c.Switch(d.Meta.Session) != nil {
			_ = c.Switch("") // a new one is in memory only
		}
		s.publisher.wake()
		follow()
	})
}

// send acts on a chat's draft, or on the text that it is given: a message, or a command.
func send(ctx context.Context, s *server, p *protocol.ExecuteCommandParams) (any, error) {
	var args chatdoc.SendArgs
	where, err := command.Decode(p, "text", &args)
	if err != nil {
		return nil, err
	}
	r, err := s.requestAt(where)
	if err != nil {
		return nil, command.Invalid(p, err)
	}
	c := s.chats.At(r.path)
	if r.path == "" {
		c = s.chats.Of(r.root)
	}
	if c == nil || s.documents.Get(c.Path) == nil {
		return nil, errors.New("this is no chat: pillion.chat opens one")
	}
	typed, drafted := args.Text, ""
	if typed == "" {
		drafted = c.Draft()
		typed = drafted
	}
	if typed == "" {
		return nil, errors.New(`write your message first, below "Your message"`)
	}
	intent, err := chatdoc.Slashes().Interpret(typed, c.State())
	if err != nil {
		c.Refuse(err)
		return nil, err
	}

	c.Tell("")
	c.EditDraft(drafted, "")
	ended := c.Sending(drafted)
	var result any
	if intent.Effect == commands.RunAction {
		c.NoteSeen(intent.Action)
		result, err = s.runFromChat(ctx, c, intent.Action, ended)
	} else {
		jsonrpc2.Async(ctx)
		err = c.Do(intent, s.choicesOf(ctx, c.Root))
		s.publisher.wake()
	}
	if err != nil {
		ended(commands.Outcome{}, err)
	}
	return result, err
}

func (s *server) runFromChat(ctx context.Context, c *chatdoc.Chat, a commands.Action, ended func(commands.Outcome, error)) (any, error) {
	return s.run(ctx, commands.Lookup(a.Verb), a.Args, func() (*request, error) {
		r, err := s.requestAt(command.Where{URI: string(s.documents.URI(c.Path))})
		if err == nil {
			r.ended = ended
		}
		return r, err
	})
}

// choicesOf returns what lists a workspace's models, roles and conversations.
func (s *server) choicesOf(ctx context.Context, root string) chatdoc.Lister {
	return func() (*commands.Choices, error) {
		return lookUp[*commands.Choices](ctx, s, root, "choices", &struct{}{})
	}
}

// lookUp runs a verb that only lists, for the server itself.
func lookUp[R commands.Result](ctx context.Context, s *server, root, verb string, args any) (result R, err error) {
	env, err := s.env(root, job.HostFunc(func(event.Event) {}))
	if err != nil {
		return result, err
	}
	out, err := commands.Do(ctx, env, verb, args)
	result, _ = out.Result.(R)
	return result, err
}

type completionParams struct {
	TextDocument documentID        `json:"textDocument"`
	Position     protocol.Position `json:"position"`
}

// completion completes @ and / in a chat's draft. It has nothing for any other file.
func (s *server) completion(ctx context.Context, p *completionParams) (*protocol.CompletionList, error) {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	c := s.chats.At(path)
	if c == nil {
		return nil, nil
	}
	d := s.documents.Get(path)
	if d == nil {
		return nil, nil
	}
	jsonrpc2.Async(ctx)
	names := func(typed string) ([]string, error) {
		found, err := lookUp[*commands.Completions](ctx, s, c.Root, "complete", &commands.CompleteArgs{Text: typed})
		if err != nil {
			return nil, err
		}
		return found.Names, nil
	}
	items, err := c.Complete(d, p.Position, names, s.choicesOf(ctx, c.Root))
	if len(items) == 0 {
		return nil, err
	}
	return &protocol.CompletionList{IsIncomplete: true, Items: items}, nil
}
