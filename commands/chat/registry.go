package chat

import (
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
)

// keptOpen is how many conversations stay open while no job uses them. An older one is
// closed, with its processes, and read from its file when it is next wanted.
const keptOpen = 8

// registry holds a process's open conversations, so that each session has just one.
type registry struct {
	mu   sync.Mutex
	open []*entry // the latest used last
}

type entry struct {
	*Conversation
	users int
	alias string // names a session that has no id; see Hold
}

// NewID opens an empty conversation and returns its id, so that a front can name it
// before its first turn has begun. It touches no file.
func NewID(s *project.Service) string {
	c, release := project.Part[registry](s).use(s.Sessions.New())
	go release() // which may close an older conversation, and so wait for its processes
	return c.ID()
}

// Hold opens a session that is not saved, and so has no id. Until release is called, the
// name that it returns stands for that session in this process's requests.
func Hold(s *project.Service, unsaved *session.Session) (name string, release func()) {
	r := project.Part[registry](s)
	c, release := r.use(unsaved)
	name = "unsaved-" + rand.Text()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[slices.IndexFunc(r.open, func(e *entry) bool { return e.Conversation == c })].alias = name
	return name, release
}

// Open returns the conversation that ref names, as session.Store.Find takes it, or for
// an empty ref a new one. It stays open at least until release is called.
func Open(s *project.Service, ref string) (c *Conversation, release func(), err error) {
	r := project.Part[registry](s)
	if ref == "" {
		c, release = r.use(s.Sessions.New())
		return c, release, nil
	}
	stored := r.session(ref)
	if stored == nil {
		stored, err = s.Sessions.Read(ref)
		if err != nil {
			return nil, nil, err
		}
	}
	c, release = r.use(stored)
	return c, release, nil
}

// Note adds an event to a conversation from outside its turns, such as a decision on its
// proposal. Without that conversation, which may have been deleted, the event is only reported.
func Note(e *project.Env, id string, data event.Data) {
	if id == "" {
		e.Emit(data)
		return
	}
	c, release, err := Open(e.Service, id)
	if err != nil {
		e.Emit(data)
		return
	}
	defer release()
	c.Sink(e.Host)(data)
}

// session returns the open session with an id, or nil.
func (r *registry) session(id string) *session.Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.open {
		if e.ID() == id || e.alias == id {
			return e.session
		}
	}
	return nil
}

// use returns the conversation of a session, opening it if need be.
func (r *registry) use(s *session.Session) (c *Conversation, release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := &entry{Conversation: &Conversation{session: s}}
	i := slices.IndexFunc(r.open, func(e *entry) bool { return e.session == s || s.ID != "" && e.ID() == s.ID })
	if i >= 0 {
		found = r.open[i]
		r.open = slices.Delete(r.open, i, i+1)
	}
	found.users++
	r.open = append(r.open, found)
	return found.Conversation, func() { r.release(found) }
}

func (r *registry) release(used *entry) {
	r.mu.Lock()
	used.users--
	var oldest *entry
	idle := 0
	for _, e := range slices.Backward(r.open) {
		if e.users == 0 {
			idle++
			oldest = e
		}
	}
	if idle <= keptOpen {
		r.mu.Unlock()
		return
	}
	r.open = slices.DeleteFunc(r.open, func(e *entry) bool { return e == oldest })
	r.mu.Unlock()
	_ = oldest.close() // nobody is waiting to hear of it
}

// Close implements io.Closer.
func (r *registry) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var errs []error
	for _, e := range r.open {
		errs = append(errs, e.close())
	}
	r.open = nil
	return errors.Join(errs...)
}
