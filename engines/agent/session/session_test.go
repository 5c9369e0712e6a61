package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/engines/agent/event"
	"pillion/engines/llm"
)

var conversation = []llm.Message{
	{Role: llm.User, Text: "read a.go", Images: []llm.Image{{MediaType: "image/png", Data: []byte{0xff, 0}}}},
	{Role: llm.Assistant, Calls: []llm.Call{{ID: "c1", Name: "fs_read_file", Arguments: `{"path":"a.go"}`}},
		Replay: &llm.Replay{Origin: "google", Data: []byte(`{"signature":"c2ln<"}`)}},
	{Role: llm.User, Results: []llm.Result{{CallID: "c1", Name: "fs_read_file", Text: "package a"}}},
	{Role: llm.Assistant, Text: "It is empty."},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func save(t testing.TB, st *Store, prompt string) string {
	s := st.New()
	defer func() { check(s.Unlock()) }()
	if err := errors.Join(s.Lock(), s.Begin(Turn{Prompt: prompt, Root: "/w"})); err != nil {
		t.Error(err)
	}
	for _, m := range conversation {
		if err := s.Add(m); err != nil {
			t.Error(err)
		}
	}
	return s.ID
}

func resume(st *Store, id string) *Session {
	s := must(st.Read(id))
	return must(s, s.Lock())
}

func TestFind(t *testing.T) {
	st := OpenStore(t.TempDir())
	save(t, st, "same title")
	newer := save(t, st, "same  title\nwith a second line")
	other := save(t, st, "other")
	for ref, want := range map[string]string{other: other, other[:8]: other, "same title": newer, other[:3]: "", "../x": "", "": ""} {
		if got, err := st.Find(ref); got != want || (err != nil) != (want == "") {
			t.Errorf("Find(%q) = %q, %v; want %q", ref, got, err, want)
		}
	}
	if got := must(st.Last("/w")); got != other {
		t.Errorf("Last = %s, want %s", got, other)
	}
}

func TestAnUnclearNameDeletesNothing(t *testing.T) {
	st := OpenStore(t.TempDir())
	first := save(t, st, "twice")
	save(t, st, "twice")
	if _, err := st.Delete("twice"); err == nil || !strings.Contains(err.Error(), first[:12]) {
		t.Errorf("got %v", err)
	}
	titled := save(t, st, first[:4])
	if got := must(st.Delete(first[:4])); got != titled || len(must(st.List())) != 2 {
		t.Errorf("deleted %s, want %s", got, titled)
	}
}

func TestTheIndexIsRepairedAndThenEnough(t *testing.T) {
	st := OpenStore(t.TempDir())
	id := save(t, st, "a \"quoted\" \\ title, é")
	want, index := must(st.List()), filepath.Join(st.dir, indexName)
	whole := must(os.ReadFile(index))
	for cut := range len(whole) {
		if err := os.WriteFile(index, whole[:cut], 0o600); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, must(st.List())); diff != "" {
			t.Fatalf("cut at %d: %s", cut, diff)
		}
	}
	os.Remove(index)
	must(st.List())
	if err := os.Truncate(st.path(id), 0); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, must(st.List())); diff != "" {
		t.Errorf("the session's own file was read: %s", diff)
	}
}

func TestATornRecordLosesOnlyItself(t *testing.T) {
	st := OpenStore(t.TempDir())
	id := save(t, st, "p")
	whole := must(os.ReadFile(st.path(id)))
	next := llm.Message{Role: llm.User, Text: "go on"}
	for cut := 0; cut <= len(whole); cut += 7 {
		if err := os.WriteFile(st.path(id), whole[:cut], 0o600); err != nil {
			t.Fatal(err)
		}
		s := resume(st, id)
		if err := s.Add(next); err != nil {
			t.Fatal(err)
		}
		check(s.Unlock())
		got := must(st.Read(id)).Messages
		intact := max(strings.Count(string(whole[:min(cut+1, len(whole))]), "\n")-2, 0)
		if diff := cmp.Diff(conversation[:intact], got[:intact]); diff != "" || got[len(got)-1].Text != next.Text {
			t.Fatalf("cut at %d: %s\n%+v", cut, diff, got)
		}
		checkPaired(t, got)
	}
}

func checkPaired(t *testing.T, messages []llm.Message) {
	open := 0
	for _, m := range messages {
		if len(m.Results) != open {
			t.Fatalf("calls and results are not paired: %+v", messages)
		}
		open = len(m.Calls)
	}
	if open > 0 {
		t.Fatalf("the last calls have no results: %+v", messages)
	}
}

func TestOneJobAtATime(t *testing.T) {
	st := OpenStore(t.TempDir())
	id := save(t, st, "p")
	s := resume(st, id)
	if err := must(st.Read(id)).Lock(); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("second Lock: %v", err)
	}
	check(s.Unlock())
	check(resume(st, id).Unlock())
}

func TestListSurvivesParallelWritersAndALostIndex(t *testing.T) {
	st := OpenStore(t.TempDir())
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() { save(t, st, fmt.Sprint("prompt ", i)) })
	}
	wg.Wait()
	must(st.Delete("prompt 7"))
	index := filepath.Join(st.dir, indexName)
	if strings.Contains(string(must(os.ReadFile(index))), "prompt 7") {
		t.Error("the title of a deleted session is still stored")
	}
	with := must(st.List())
	os.Remove(index)
	if diff := cmp.Diff(with, must(st.List())); diff != "" || len(with) != 19 {
		t.Errorf("%d sessions listed\n%s", len(with), diff)
	}
}

// Every later release must open this file whole.
func TestFormat1Opens(t *testing.T) {
	s := must(OpenStore("testdata/format1").Read("0123"))
	if diff := cmp.Diff(conversation, s.Messages); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(State{Root: "/w", Rules: []string{"rule"}, Proposal: "ab12"}, s.State); diff != "" || s.Info().Title != "read a.go" {
		t.Errorf("%+v\n%s", s.Info(), diff)
	}
	wantTypes(t, s, "turnStarted toolStarted toolEnded text turnEnded")
}

func TestANewerFormatIsRefused(t *testing.T) {
	if err := new(Session).decode([]byte(`{"format":99}`)); err == nil {
		t.Error("no error")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(must(os.ReadFile(must(filepath.Glob("testdata/format1/*"))[0])))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s Session
		if s.decode(data) == nil {
			checkPaired(t, s.Messages)
		}
	})
}

func wantTypes(t *testing.T, s *Session, want string) {
	t.Helper()
	var types []string
	last := 0
	for _, e := range s.Events() {
		types = append(types, e.Data.Type())
		if e.Seq <= last || e.Session != s.ID {
			t.Errorf("after number %d comes %+v", last, e)
		}
		last = e.Seq
	}
	if got := strings.Join(types, " "); got != want {
		t.Errorf("got the events %q, want %q", got, want)
	}
}

func TestEventsAreStoredJoinedAndCanBeRewound(t *testing.T) {
	st := OpenStore(t.TempDir())
	s := st.New()
	for turn := 1; turn <= 2; turn++ {
		must(0, errors.Join(s.Lock(), s.Begin(Turn{Prompt: "p", Root: "/w"}), s.Add(conversation[0])))
		for _, data := range []event.Data{
			event.TurnStarted{Turn: turn}, event.Reasoning{Text: "hm"}, event.Text{Text: "a <"}, event.Status{Text: "x"}, event.Text{Text: "b"},
		} {
			s.Record(data)
		}
		if turn == 1 {
			s.Record(event.TurnEnded{End: event.Done})
		}
		must(0, errors.Join(s.SetState(State{Proposal: fmt.Sprint(turn)}), s.Unlock()))
	}

	other := resume(st, s.ID)
	wantTypes(t, other, "turnStarted reasoning text turnEnded turnStarted reasoning text turnEnded")
	if events := other.Events(); events[2].Data != (event.Text{Text: "a <b"}) || events[7].Data.(event.TurnEnded).End != event.Failed {
		t.Errorf("the text is not joined, or the killed turn is not marked: %+v", events)
	}
	must(0, errors.Join(other.Rewind(2), other.Unlock(), s.Refresh()))
	wantTypes(t, s, "turnStarted reasoning text turnEnded")
	if len(s.Messages) != 1 || len(s.Turns) != 1 || s.State.Proposal != "1" {
		t.Errorf("after the rewind: %+v, %+v", s.Turns, s.State)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
