package task

import (
	"context"
	"slices"
	"sync"

	"pillion/commands/job"
)

// keptTasks is how many jobs that have ended are remembered, and as many again
// whose answer or error is unread.
const keptTasks = 32

// List holds the tasks. It is safe for concurrent use.
type List struct {
	mu    sync.Mutex
	tasks []*Task // oldest first; a task is replaced, never changed
}

// All returns the tasks as they are now, oldest first.
func (l *List) All() []*Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tasks)
}

// Start adds a task, and runs its job. Work may use the list.
func (l *List) Start(jobs *job.Jobs, t Task, work func(context.Context, *job.Job) error) (id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, old := range l.tasks {
		if t.replaces(old) {
			l.update(old.ID, dismiss)
		}
	}
	t.Job = jobs.Start(work)
	l.tasks = append(l.tasks, &t)
	return t.ID
}

// replaces reports whether t is a new try, which takes the place of an old task's marker.
func (t *Task) replaces(old *Task) bool {
	alike := old.Verb.Kind == t.Verb.Kind || old.Quick() && t.Quick()
	samePlace := old.At.Place() == t.At.Place()
	sameProposal := t.Proposal != "" && old.Proposal == t.Proposal
	return old.Concluded && (alike && samePlace || sameProposal)
}

// Update changes a task and returns it, or nil if there is none with that id.
func (l *List) Update(id string, change func(*Task)) *Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.update(id, change)
}

func (l *List) update(id string, change func(*Task)) *Task {
	i := slices.IndexFunc(l.tasks, func(t *Task) bool { return t.ID == id })
	if i < 0 {
		return nil
	}
	l.tasks[i] = new(*l.tasks[i])
	change(l.tasks[i])
	return l.tasks[i]
}

// Dismiss removes a task's marker.
func (l *List) Dismiss(id string) { l.Update(id, dismiss) }

func dismiss(t *Task) { t.Dismissed = true }

// DropOld forgets the oldest concluded tasks, but for those that are still needed.
func (l *List) DropOld(needed func(*Task) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ended, unread int
	for i, t := range slices.Backward(l.tasks) {
		if !t.Concluded || needed(t) {
			continue
		}
		ended++
		if !t.Dismissed {
			unread++
		}
		if ended > keptTasks && (t.Dismissed || unread > keptTasks) {
			l.tasks = slices.Delete(l.tasks, i, i+1)
		}
	}
}
