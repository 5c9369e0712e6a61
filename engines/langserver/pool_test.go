package langserver

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

func wantWhy(t *testing.T, d *proposal.Diagnostics, part string) {
	t.Helper()
	if d.State != proposal.NotChecked || !strings.Contains(d.Unchecked[0].Why, part) {
		t.Errorf("got %+v, want it unchecked because of %q", d, part)
	}
}

// running returns the pool's server for .x files, or nil.
func (r *rig) running() *server {
	r.Pool.turn <- struct{}{}
	defer func() { <-r.Pool.turn }()
	return r.Pool.servers["x"]
}

func TestServersThatPush(t *testing.T) {
	r := newRig(t, files{"a.x": "1\n"}, fake(t, "push"))
	r.want("after a push for an older version", files{"a.x": "BAD\n"}, "a.x:1")
	r.want("clean", files{"a.x": "2\n"}, "clean")
	r.want("after the empty push for a close", files{"a.x": "2\nBAD\n"}, "a.x:2")

	r.Settings.Servers = fake(t, "unversioned")
	r.want("an error is one in any case", files{"a.x": "BAD\n"}, "a.x:1 ?a.x")
	wantWhy(t, r.diagnose(files{"a.x": "2\n"}), "does not say when it has finished")
}

func TestACrashIsUncheckedAndTheNextDraftGetsANewServer(t *testing.T) {
	for _, manner := range []string{"pull", "push"} {
		r := newRig(t, files{"a.x": "1\n"}, fake(t, manner))
		wantWhy(t, r.diagnose(files{"a.x": "CRASH\n"}), "exited with status 3: out of memory")
		r.want("afterwards", files{"a.x": "BAD\n"}, "a.x:1")
	}
}

func TestAHangIsUncheckedAtTheLimit(t *testing.T) {
	for _, manner := range []string{"pull", "push", "silent"} {
		r := newRig(t, files{"a.x": "1\n"}, fake(t, manner))
		r.Settings.Timeout = 100 * time.Millisecond
		wantWhy(t, r.diagnose(files{"a.x": "HANG\n"}), "no answer within 100ms")
	}
}

func TestAServerThatKeepsHangingIsReplaced(t *testing.T) {
	r := newRig(t, files{"a.x": "1\n"}, fake(t, "pull"))
	r.want("at first", files{"a.x": "2\n"}, "clean")
	first := r.running()
	r.Settings.Timeout = 100 * time.Millisecond
	for first.alive() {
		wantWhy(t, r.diagnose(files{"a.x": "HANG\n"}), "no answer")
	}
	r.Settings.Timeout = time.Minute
	r.want("afterwards", files{"a.x": "BAD\n"}, "a.x:1")
}

func TestOneServerIsKeptUntilItIsIdleOrThePoolCloses(t *testing.T) {
	r := newRig(t, files{"a.x": "1\n"}, fake(t, "pull"))
	r.want("first", files{"a.x": "2\n"}, "clean")
	first := r.running()
	r.Pool.idle = time.Millisecond
	r.Pool.idleTimer.Stop()
	r.want("second", files{"a.x": "3\n"}, "clean")
	<-first.exited
	if first.version < 2 {
		t.Error("the second draft went to another server")
	}

	r.Pool.turn <- struct{}{}
	r.Pool.idle = idleLimit
	<-r.Pool.turn
	r.want("after the idle time", files{"a.x": "BAD\n"}, "a.x:1")
	second := r.running()
	r.Pool.Close()
	if second.alive() {
		t.Error("a server outlives its pool")
	}
	wantWhy(t, r.diagnose(files{"a.x": "4\n"}), "shutting down")
}

func TestWithoutASealAServerNeedsTrust(t *testing.T) {
	r := newRigIn(t, shadow.Mirror, files{"a.x": "1\n"}, fake(t, "pull"))
	var asked []string
	answer := errors.New("you said no")
	r.Trust = func(_ context.Context, command string) error {
		asked = append(asked, command)
		return answer
	}
	r.Trusted = func(string) bool { return answer == nil && len(asked) > 1 } // a yes is remembered
	languages := r.Settings.languages()
	quiet := *r.Client
	quiet.Trust = nil
	quiet.warm(t.Context(), languages, languages[0], "a.x")
	wantWhy(t, r.diagnose(files{"a.x": "BAD\n"}), "you said no")
	if r.running() != nil {
		t.Error("it started untrusted")
	}
	answer = nil
	r.want("trusted", files{"a.x": "BAD\n"}, "a.x:1")
	if len(asked) != 2 || !strings.HasSuffix(asked[1], fakeFlag+" pull") {
		t.Errorf("asked about %q", asked)
	}
}

func TestAVerdictUsesTheServerThatWasWarmed(t *testing.T) {
	r := newRig(t, files{"a.x": "1\n"}, fake(t, "pull"))
	if got := r.Signatures(t.Context(), r.draft(nil), "a.x", 1, 1); got != nil || r.running() != nil {
		t.Error("asking for signatures started a server")
	}
	languages := r.Settings.languages()
	r.warm(t.Context(), languages, languages[0], "a.x")
	warmed := r.running()
	r.Warm("a.x", "notes.txt")
	r.want("warm", files{"a.x": "BAD\n"}, "a.x:1")
	if warmed == nil || r.running() != warmed {
		t.Error("the verdict started its own server")
	}
}
