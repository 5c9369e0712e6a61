package policy

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"
)

// user gives one answer to every question.
type user struct {
	answer Answer
	asked  []Question
}

func (u *user) ask(_ context.Context, q Question) (Answer, error) {
	u.asked = append(u.asked, q)
	return u.answer, nil
}

func TestWhatEachModeAsks(t *testing.T) {
	ctx, scope := t.Context(), testScope(t)
	for name, c := range map[string]struct {
		act       func(*Gate) error
		underAuto bool
	}{
		"tool":           {func(g *Gate) error { return g.Tool(ctx, "fs_read_file", "main.go", true) }, false},
		"read":           {func(g *Gate) error { return g.Command(ctx, "ls", Shadow, scope) }, false},
		"only a cd":      {func(g *Gate) error { return g.Command(ctx, "cd src", Shadow, scope) }, false},
		"unguarded read": {func(g *Gate) error { return g.Command(ctx, "ls", Unguarded, scope) }, false},
		"live read":      {func(g *Gate) error { return g.Command(ctx, "ls", Live, scope) }, true},
		"test":           {func(g *Gate) error { return g.Command(ctx, "go test", Shadow, scope) }, true},
		"outside":        {func(g *Gate) error { return g.ReadOutside(ctx, filepath.Dir(scope.Root)) }, true},
		"confirm":        {func(g *Gate) error { return g.Confirm(ctx, Question{}, "fetch example.com") }, true},
	} {
		for mode, asks := range map[Mode]bool{Auto: c.underAuto, "": c.underAuto, Always: true, Never: false} {
			if err := c.act(NewGate(mode, (&user{answer: Deny}).ask, nil)); errors.Is(err, ErrDenied) != asks {
				t.Errorf("%s under %q: got %v, want asked = %v", name, mode, err, asks)
			}
		}
	}
}

func TestStandingApprovals(t *testing.T) {
	ctx, scope := t.Context(), testScope(t)
	first := NewGate(Auto, (&user{answer: AllowAlways}).ask, nil)
	for _, text := range []string{"go vet ./src", "cat /etc/hostname", "sed -i s/a/b/ main.go"} {
		if err := first.Command(ctx, text, Shadow, scope); err != nil {
			t.Fatal(err)
		}
	}
	if err := first.Command(ctx, "git commit", Live, scope); err != nil {
		t.Fatal(err)
	}

	resumed := NewGate(Auto, (&user{answer: Deny}).ask, first.Rules())
	for _, c := range []struct {
		text   string
		place  Place
		scope  Scope
		passes bool
	}{
		{"NO_COLOR=1 go vet ./... 2>&1", Shadow, scope, true},
		{"go vet ./... | head", Shadow, scope, true},
		{"cat /etc/hostname", Shadow, scope, true},
		{"TZ=UTC git tag v1", Shadow, scope, false},
		{"GOFLAGS=-x go vet ./...", Shadow, scope, false},
		{"go vet ./... && rm -rf src", Shadow, scope, false},
		{"go vet $(rm -rf src)", Shadow, scope, false},
		{"go vetx", Shadow, scope, false},
		{"go test", Shadow, scope, false},
		{"rm -rf src", Shadow, scope, false},
		{"cat /etc/passwd", Shadow, scope, false},
		{"sed -i s/a/b/ ../other/file", Shadow, scope, false},
		{"go vet", Unguarded, scope, false},
		{"go vet", Live, scope, false},
		{"git commit", Live, scope, false},
		{"go vet", Shadow, testScope(t), false},
	} {
		if err := resumed.Command(ctx, c.text, c.place, c.scope); (err == nil) != c.passes {
			t.Errorf("%s (%s): got %v, want passing = %v", c.text, places[c.place].title, err, c.passes)
		}
	}
}

func TestQuestionShowsTheExactCommand(t *testing.T) {
	u, scope := &user{answer: AllowOnce}, testScope(t)
	g := NewGate(Auto, u.ask, nil)
	const text = "go  build ./... && go test './...'"
	for _, place := range []Place{Shadow, Shadow, Live} {
		if err := g.Command(t.Context(), text, place, scope); err != nil {
			t.Fatal(err)
		}
	}
	shadowed := Question{"Run in the shadow", text, "commands that start with `go build` or `go test`"}
	if len(u.asked) != 3 || u.asked[1] != shadowed || u.asked[2] != (Question{"Run on your real files", text, ""}) {
		t.Errorf("asked %q", u.asked)
	}
}

func TestReadingOutsideIsApprovedByFolder(t *testing.T) {
	u, scope := &user{answer: AllowAlways}, testScope(t)
	g, other := NewGate(Auto, u.ask, nil), filepath.Join(filepath.Dir(scope.Root), "other")
	for _, path := range []string{filepath.Join(scope.Root, "links/outside"), filepath.Join(other, "sub/x"), other + "2/x"} {
		if err := g.ReadOutside(t.Context(), path); err != nil {
			t.Fatal(err)
		}
	}
	if len(u.asked) != 2 || u.asked[0].Detail != filepath.Join(other, "file") {
		t.Errorf("asked %q", u.asked)
	}
}

func TestOneAnswerSettlesWaitingQuestions(t *testing.T) {
	for answer, want := range map[Answer]error{AllowAlways: nil, Cancel: ErrCancelled} {
		u := &user{answer: answer}
		g := NewGate(Always, u.ask, nil)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if err := g.Tool(t.Context(), "fs_search", "x", true); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			})
		}
		calls.Wait()
		if len(u.asked) != 1 {
			t.Errorf("asked %d times", len(u.asked))
		}
	}
}

func TestNobodyToAsk(t *testing.T) {
	nobody := errors.New("no terminal")
	g := NewGate(Auto, func(context.Context, Question) (Answer, error) { return AllowOnce, nobody }, nil)
	if err := g.Command(t.Context(), "make", Shadow, testScope(t)); !errors.Is(err, nobody) {
		t.Errorf("got %v", err)
	}
}
