package lsp

import (
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"pillion/lsp/review"
	"pillion/lsp/task"
)

const (
	// Hunks are located anew once changes have paused for typingPause, or have
	// gone on for typingLimit.
	typingPause = 40 * time.Millisecond
	typingLimit = 500 * time.Millisecond
	// pollPause is how often the files under a proposal are looked at on disk.
	// Of the three editors, only VS Code would tell us of changes there.
	pollPause = 2 * time.Second
	// writePause is how long after a proposal's record its files are looked at
	// again. Another process writes the record first.
	writePause = 200 * time.Millisecond
)

// The publisher tells the editor what has changed. Each pass works out all that
// should be showing, and sends what differs from the pass before.
type publisher struct {
	s         *server
	now, soon chan struct{}
	settings  settingsChecker
	sent      sent            // only a pass uses it,
	progress  progressReports // and this
	asked     map[string]bool // and these: the questions that have been announced

	requestsMu sync.Mutex // guards the rest
	stale      review.Stale
	next       chan struct{} // closed by the next pass that begins
	passing    chan struct{} // closed by the next pass that ends
}

func newPublisher(s *server) *publisher {
	return &publisher{
		s: s, now: make(chan struct{}, 1), soon: make(chan struct{}, 1), next: make(chan struct{}), passing: make(chan struct{}),
		sent: sent{diagnostics: map[string]published{}}, progress: progressReports{}, stale: review.Stale{IDs: map[string]bool{}},
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// wake asks for a pass, and wakeSoon for one after a pause. Neither waits.
func (p *publisher) wake()     { signal(p.now) }
func (p *publisher) wakeSoon() { signal(p.soon) }

func (p *publisher) documentChanged(typing bool) {
	if typing {
		p.wakeSoon()
	} else {
		p.wake()
	}
}

// reload asks for a pass that reads a proposal anew. The store's watcher gives "" if it has lost track.
func (p *publisher) reload(id string) {
	if id == "" {
		p.reloadAll()
		return
	}
	p.request(func(stale *review.Stale) { stale.IDs[id] = true })
}

// reloadAll asks for a pass that reads every proposal anew.
func (p *publisher) reloadAll() { p.request(func(stale *review.Stale) { stale.All = true }) }

// request asks for a pass, and returns the channel that it closes.
func (p *publisher) request(mark func(*review.Stale)) (passed <-chan struct{}) {
	p.requestsMu.Lock()
	defer p.requestsMu.Unlock()
	mark(&p.stale)
	p.wake()
	return p.next
}

// settle returns once the reviews reflect all that has happened so far.
func (p *publisher) settle(ctx context.Context) error {
	return p.wait(ctx, p.request(func(stale *review.Stale) { stale.Disk = true }))
}

// await returns once done, which is called again after each pass, reports true.
func (p *publisher) await(ctx context.Context, done func() bool) error {
	for {
		p.requestsMu.Lock()
		passed := p.passing
		p.requestsMu.Unlock()
		if done() {
			return nil
		}
		if err := p.wait(ctx, passed); err != nil {
			return err
		}
	}
}

func (p *publisher) wait(ctx context.Context, passed <-chan struct{}) error {
	select {
	case <-passed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.s.ctx.Done():
		return p.s.ctx.Err()
	}
}

func (p *publisher) run() {
	watching := p.s.service.Proposals.Watch(p.s.ctx, p.reload)
	if watching != nil {
		p.s.Log.Warn("polling for other processes' proposals", "error", watching)
	}
	var typing <-chan time.Time
	var typingSince time.Time
	var took time.Duration // the last pass; a huge proposal stretches the pauses
	poll := time.NewTimer(pollPause)
	defer poll.Stop()
	for {
		disk := false
		select {
		case <-p.s.ctx.Done():
			return
		case <-p.soon:
			if typing == nil {
				typingSince = time.Now()
			}
			if typing == nil || time.Since(typingSince) < typingLimit {
				typing = time.After(max(typingPause, 4*took))
			}
			continue
		case <-typing:
			typing = nil
		case <-poll.C:
			disk = true
			poll.Reset(pollPause)
			if watching != nil {
				p.reloadAll()
			}
		case <-p.now:
		}
		began := time.Now()
		reloaded := p.pass(disk, typing == nil)
		took = time.Since(began)
		if reloaded {
			poll.Reset(max(writePause, 4*took))
		}
	}
}

// pass reports whether it read any proposal anew. With paused, the user is not typing.
func (p *publisher) pass(disk, paused bool) (reloaded bool) {
	s := p.s
	// Tasks first: one that has ended has by then asked for its proposal.
	ended := slices.DeleteFunc(s.tasks.All(), func(t *task.Task) bool { return t.Concluded || !t.Job.Status().State.Ended() })
	p.requestsMu.Lock()
	stale, passed := p.stale, p.next
	p.stale, p.next = review.Stale{IDs: map[string]bool{}}, make(chan struct{})
	p.requestsMu.Unlock()
	defer func() {
		if r := recover(); r != nil {
			s.Log.Error("panic in the publisher", "value", r, "stack", string(debug.Stack()))
		}
		close(passed)
		p.requestsMu.Lock()
		defer p.requestsMu.Unlock()
		close(p.passing)
		p.passing = make(chan struct{})
	}()

	stale.Disk = stale.Disk || disk || stale.Reloads()
	arrived := p.refresh(stale, paused)
	for i, t := range ended {
		ended[i] = p.conclude(t.ID)
	}
	s.reviews.Reanchor()
	s.tasks.DropOld(p.progress.isOpen)

	scene := s.scene()
	s.chats.Refresh(scene)
	p.publishMarkers(scene)
	p.publishProgress(scene)
	p.publishState(len(ended) > 0)
	p.announce(scene, ended, arrived)
	return stale.Reloads()
}

// refresh brings the documents and the reviews up to date, and returns the proposals that other processes have just made.
func (p *publisher) refresh(stale review.Stale, paused bool) (arrived review.List) {
	s := p.s
	if stale.All {
		for _, root := range s.folders.settingsRoots() {
			_, _ = s.configs.Current(root) // from now on it reports to settingsChanged
		}
	}
	if stale.Disk {
		s.documents.NoticeSaves()
	}
	if stale.Disk || paused {
		s.documents.CompareWithDisk()
		p.settings.check(s.documents.Snapshot(), s.service.Dirs.Config)
	}
	arrived = s.reviews.Update(s.folders.proposalRoots(), stale)
	return slices.DeleteFunc(arrived, func(r *review.Review) bool {
		return slices.ContainsFunc(s.tasks.All(), func(t *task.Task) bool { return t.MayHaveMade(r) })
	})
}

// conclude ends a task, and passes its place on to its proposal.
func (p *publisher) conclude(id string) *task.Task {
	return p.s.tasks.Update(id, func(t *task.Task) {
		r, at := p.s.reviews.List().Get(t.Proposal), t.At.Place()
		made := r != nil && r.Pending() && t.Proposed
		if made && at.Path != "" && (r.At.Place().Path == "" || !p.s.shelf.Holds(at.Path)) {
			r.At.MoveTo(at)
		}
		t.Conclude(r)
		t.Dismissed = t.Dismissed || p.s.chats.Shows(t.Session) // which says it all
	})
}
