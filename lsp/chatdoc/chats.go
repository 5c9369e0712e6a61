package chatdoc

import (
	"slices"
	"sync"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/lsp/marker"
)

// Chats holds a server's chats, one for each workspace. It is safe for concurrent use.
type Chats struct {
	Client    *client.Client
	Documents *document.Store
	Service   *project.Service
	Shelf     document.Shelf

	mu  sync.Mutex
	all []*Chat // the slice is replaced, never changed
}

func (cs *Chats) list() []*Chat {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.all
}

// At returns the chat whose document is at path, or nil.
func (cs *Chats) At(path string) *Chat {
	return cs.find(func(c *Chat) bool { return c.Path == path })
}

// Of returns the chat of a workspace, or nil if it has none yet.
func (cs *Chats) Of(root string) *Chat {
	return cs.find(func(c *Chat) bool { return c.Root == root })
}

// Shows reports whether a conversation is in a chat that the editor has open.
func (cs *Chats) Shows(session string) bool {
	return session != "" && cs.find(func(c *Chat) bool { return c.State().Session == session && cs.Documents.Get(c.Path) != nil }) != nil
}

func (cs *Chats) find(fits func(*Chat) bool) *Chat {
	all := cs.list()
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i]
	}
	return nil
}

// For returns the chat of a workspace, making it if need be. A new one shows no conversation yet.
func (cs *Chats) For(root string) *Chat {
	return cs.add(root, cs.Shelf.NewPath("chat.md"), func(c *Chat) bool { return c.Root == root })
}

// Adopt returns the chat of a document, which an earlier server may have written.
func (cs *Chats) Adopt(d *document.Document) *Chat {
	return cs.add(d.Meta.Root, d.Path, func(c *Chat) bool { return c.Path == d.Path })
}

func (cs *Chats) add(root, path string, known func(*Chat) bool) *Chat {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if i := slices.IndexFunc(cs.all, known); i >= 0 {
		return cs.all[i]
	}
	c := &Chat{
		Path: path, Root: root, client: cs.Client, documents: cs.Documents, service: cs.Service,
		dirty: make(chan struct{}, 1), release: func() {}, transcript: &chat.Transcriber{},
	}
	cs.all = append(slices.Clip(cs.all), c)
	return c
}

// Emit draws an event in each chat that shows its conversation.
func (cs *Chats) Emit(e event.Event) {
	for _, c := range cs.list() {
		c.add(e)
	}
}

// Refresh brings up to date what the chats say of running jobs, questions and proposals.
func (cs *Chats) Refresh(scene *marker.Scene) {
	for _, c := range cs.list() {
		status := statusOf(scene, c.State().Session)
		c.mu.Lock()
		if status != c.status {
			c.status = status
			signal(c.dirty)
		}
		c.mu.Unlock()
	}
}
