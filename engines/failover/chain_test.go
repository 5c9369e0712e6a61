package failover

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// step is what one attempt does: it takes some time, then fails or answers.
type step struct {
	takes time.Duration
	err   error
}

func fails(kind Kind, retryAfter time.Duration) step {
	return step{err: &Error{Kind: kind, Message: kind.String(), RetryAfter: retryAfter}}
}

var (
	answers = step{}
	hangs   = step{takes: time.Hour}
)

// scripted is an engine that repeats its last step.
type scripted struct {
	Engine[string]
	steps []step
}

func engine(name string, steps ...step) scripted { return scripted{Engine[string]{Name: name}, steps} }

func (s scripted) keys(keys ...string) scripted        { s.Keys = keys; return s }
func (s scripted) timeout(d time.Duration) scripted    { s.Timeout = d; return s }
func (s scripted) hedgeAfter(d time.Duration) scripted { s.HedgeAfter = d; return s }
func (s scripted) group(n int) scripted                { s.Group = n; return s }

// play runs a chain and tells its story: each attempt as name, key and the
// whole seconds at which it began, then who answered.
func play(ctx context.Context, policy Policy, script ...scripted) (string, Outcome[string], error) {
	start, events := time.Now(), make(chan string, 100)
	var engines []Engine[string]
	for _, s := range script {
		s.Do = func(ctx context.Context, key string) (string, error) {
			events <- fmt.Sprintf("%s%s@%d", s.Name, key, int(time.Since(start).Seconds()))
			next := s.steps[0]
			if len(s.steps) > 1 {
				s.steps = s.steps[1:]
			}
			select {
			case <-time.After(next.takes):
				return s.Name, next.err
			case <-ctx.Done():
				return "", ctx.Err()
			}
		}
		engines = append(engines, s.Engine)
	}
	out, err := Run(ctx, policy, engines)
	close(events)
	var story []string
	for event := range events {
		story = append(story, event)
	}
	return strings.Join(append(story, "->", out.Value), " "), out, err
}

func TestPolicy(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		policy  Policy
		engines []scripted
		want    string
	}{
		"the first answer ends it": {Policy{}, []scripted{engine("a", answers), engine("b", answers)}, "a@0 -> a"},
		"a bad request is not repeated": {Policy{Retries: 3},
			[]scripted{engine("a", fails(BadRequest, 0)), engine("b", fails(Unreachable, 0))}, "a@0 b@0 -> "},
		"keys rotate when they are blamed": {Policy{}, []scripted{engine("a", fails(Auth, 0), fails(Quota, 0), fails(Rate, 0),
			answers).keys("1", "2", "3", "4")}, "a1@0 a2@0 a3@0 a4@0 -> a"},
		"and not when the server is": {Policy{},
			[]scripted{engine("a", fails(Overloaded, 0)).keys("1", "2"), engine("b", answers)}, "a1@0 b@0 -> b"},
		"a refused key is not retried": {Policy{Retries: 1},
			[]scripted{engine("a", fails(Auth, 0), fails(Rate, 3*s), answers).keys("1", "2")}, "a1@0 a2@0 a2@3 -> a"},
		"Retry-After is obeyed, and retries are bounded": {Policy{Retries: 2}, []scripted{engine("a", fails(Rate, 7*s))}, "a@0 a@7 a@14 -> "},
		"too long a wait is not made":                    {Policy{Retries: 2}, []scripted{engine("a", fails(Rate, 61*s))}, "a@0 -> "},
		"a short wait holds up the next": {Policy{Retries: 5, Patience: 3 * s},
			[]scripted{engine("a", fails(Rate, 2*s)), engine("b", answers)}, "a@0 a@2 b@2 -> b"},
		"a long one comes after it": {Policy{Retries: 1, Patience: 3 * s},
			[]scripted{engine("a", fails(Rate, 30*s), answers), engine("b", fails(Auth, 0))}, "a@0 b@0 a@30 -> a"},
		"the sooner retry goes first": {Policy{Retries: 1},
			[]scripted{engine("a", fails(Rate, 30*s)), engine("b", fails(Rate, 5*s), answers)}, "a@0 b@0 b@5 -> b"},
		"a stall is retried once, last": {Policy{Retries: 5, Patience: time.Minute},
			[]scripted{engine("a", fails(Stalled, 0)), engine("b", fails(Auth, 0))}, "a@0 b@0 a@0 -> "},
		"a deadline moves on": {Policy{Retries: 5},
			[]scripted{engine("a", hangs).timeout(4 * s), engine("b", fails(Auth, 0))}, "a@0 b@4 -> "},
		"a final error ends it": {Policy{},
			[]scripted{engine("a", step{err: &Error{Final: true}}), engine("b", answers)}, "a@0 -> "},
		"a slow engine is hedged": {Policy{}, []scripted{engine("a", hangs).hedgeAfter(5 * s), engine("b", answers)},
			"a@0 b@5 -> b"},
		"and may still win": {Policy{},
			[]scripted{engine("a", step{takes: 6 * s}).hedgeAfter(5 * s), engine("b", hangs), engine("c", answers)}, "a@0 b@5 -> a"},
		"a failed hedge starts the next": {Policy{},
			[]scripted{engine("a", hangs).hedgeAfter(5 * s), engine("b", fails(Auth, 0)), engine("c", answers)}, "a@0 b@5 c@5 -> c"},
		"no hedge for one that has none": {Policy{},
			[]scripted{engine("a", step{takes: time.Minute}), engine("b", answers).hedgeAfter(s)}, "a@0 -> a"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, out, err := play(t.Context(), c.policy, c.engines...)
				if got != c.want || (err == nil) != (out.Value != "") || len(out.Attempts) != strings.Count(got, "@") {
					t.Errorf("got %q with %d attempts and the error %v, want %q", got, len(out.Attempts), err, c.want)
				}
			})
		})
	}
}

func TestBackoffDoubles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		next := func(_ Attempt, _ string, wait time.Duration) { waits = append(waits, wait) }
		_, _, err := play(t.Context(), Policy{Retries: 6, Next: next}, engine("a", fails(Overloaded, 0)))
		if len(waits) != 6 || err.Error() != "a: server error" {
			t.Fatalf("waits %v, error %q", waits, err)
		}
		for i, most := range []time.Duration{500, 1000, 2000, 4000, 8000, 8000} {
			most *= time.Millisecond
			if waits[i] > most || waits[i] < most*3/4 {
				t.Errorf("wait %d is %s, want up to a quarter less than %s", i+1, waits[i], most)
			}
		}
	})
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if got, _, err := play(ctx, Policy{Retries: 1}, engine("a", fails(Rate, 30*time.Second))); got != "a@0 -> " ||
			!errors.Is(err, context.Canceled) {
			t.Errorf("%q, %v", got, err)
		}
	})
}

func TestCoolingDemotesAndNeverRemoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := Policy{Cooldowns: OpenCooldowns(t.TempDir())}
		spent, down := fails(Quota, 0), fails(Unreachable, 0)
		for _, run := range []struct {
			after   time.Duration
			engines []scripted
			want    string
		}{
			{0, []scripted{engine("a", spent, answers).keys("1", "2")}, "a1@0 a2@0 -> a"},
			{0, []scripted{engine("a", spent).keys("1", "2"), engine("b", answers)}, "a2@0 a1@0 b@0 -> b"},
			{0, []scripted{engine("a", down).keys("1", "2"), engine("b", down), engine("c", answers).group(1)}, "b@0 a1@0 c@0 -> c"},
			{0, []scripted{engine("a", answers).keys("new"), engine("b", answers)}, "anew@0 -> a"},
			{0, []scripted{engine("a", answers).keys("1"), engine("b", down)}, "b@0 a1@0 -> a"},
			{0, []scripted{engine("a", answers).keys("1"), engine("b", answers)}, "a1@0 -> a"}, // success ended it
			{44 * time.Minute, []scripted{engine("a", answers).keys("2"), engine("b", answers)}, "b@0 -> b"},
			{2 * time.Minute, []scripted{engine("a", fails(Rate, 7*time.Second)).keys("2"), engine("b", answers)}, "a2@0 b@0 -> b"},
			{6 * time.Second, []scripted{engine("a", answers).keys("2"), engine("b", answers)}, "b@0 -> b"},
			{2 * time.Second, []scripted{engine("a", answers).keys("2"), engine("b", answers)}, "a2@0 -> a"},
		} {
			time.Sleep(run.after) // on the test's own clock
			if got, _, _ := play(t.Context(), policy, run.engines...); got != run.want {
				t.Fatalf("got %q, want %q", got, run.want)
			}
		}
	})
}

func TestAttemptsNameTheKeyButDoNotShowIt(t *testing.T) {
	leak := step{err: &Error{Kind: Auth, Status: 401, Message: "no such key: first-secret", Hint: "Check it."}}
	_, out, err := play(t.Context(), Policy{}, engine("a", leak, fails(Quota, 0)).keys("first-secret", "other"),
		engine("b", fails(TooLong, 0)))
	want := "a (key 1): key refused (HTTP 401): no such key: [redacted]\nCheck it.\na (key 2): out of quota\nb: too long"
	if diff := cmp.Diff(want, err.Error()); diff != "" || KindOf(err) != TooLong {
		t.Errorf("kind %s\n%s", KindOf(err), diff)
	}
	if a := out.Attempts; *a[1].KeyIndex != 1 || a[2].KeyIndex != nil || strings.Contains(a[0].Reason(), "Check") {
		t.Errorf("attempts: %+v", a)
	}
}

func TestDeadlineCoversAStalledBody(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	_, err := Run(t.Context(), Policy{},
		[]Engine[int]{{Name: "a", Timeout: 50 * time.Millisecond, Do: func(ctx context.Context, _ string) (int, error) {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			resp, err := server.Client().Do(req)
			if err != nil {
				return 0, err
			}
			defer resp.Body.Close()
			return resp.Body.Read(make([]byte, 1))
		}}})
	if KindOf(err) != Timeout || err.Error() != "a: timed out after 50ms" {
		t.Errorf("got %v", err)
	}
}

func TestPanicFailsOnlyItsAttempt(t *testing.T) {
	out, err := Run(t.Context(), Policy{}, []Engine[int]{
		{Name: "a", HedgeAfter: time.Hour, Do: func(context.Context, string) (int, error) { panic("bug") }},
		{Name: "b", Do: func(context.Context, string) (int, error) { return 1, nil }},
	})
	if err != nil || out.Index != 1 || out.Attempts[0].Reason() != "internal error: bug" {
		t.Errorf("%+v, %v", out, err)
	}
}
