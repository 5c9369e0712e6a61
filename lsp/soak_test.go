//go:build unix

package lsp_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"pillion/editors/testenv"
	"pillion/lsp/lsptest"
)

// obedientModel does what a prompt such as "OBEY edit a.go v1 v2" says, faults
// included. Unlike llmtest it keeps no requests, which would hide a leak; only
// the last key, which shows what settings are in use.
func obedientModel(t *testing.T, key *atomic.Value) *httptest.Server {
	order := regexp.MustCompile(`OBEY (\w+) (\S+) (\w+) (\w+)`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		key.Store(r.Header.Get("Authorization"))
		words := order.FindStringSubmatch(string(body))
		if words == nil {
			return // the request was cancelled half way
		}
		send := func(delta object, finish any) {
			data, _ := json.Marshal(object{"choices": []object{{"delta": delta, "finish_reason": finish}}})
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		switch words[1] {
		case "error":
			http.Error(w, "broken", http.StatusInternalServerError)
		case "garbage":
			fmt.Fprint(w, "data: {oops\n\n")
		case "cut":
			send(object{"content": "half"}, nil)
		case "hang":
			<-r.Context().Done()
		case "answer":
			send(object{"content": "An answer."}, "stop")
			fmt.Fprint(w, "data: [DONE]\n\n")
		case "edit":
			call := replace(words[2], words[3], words[4])
			send(object{"tool_calls": []object{{"index": 0, "id": "c", "function": object{"name": call.Name, "arguments": call.Arguments}}}},
				"tool_calls")
			fmt.Fprint(w, "data: [DONE]\n\n")
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func heapInUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only empties the pools
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}

// A lane is a file with one job at a time, and what the test expects it to hold.
type lane struct {
	path, pipe          string
	above, value, below string // the user types above and below, and jobs change the value
	job, order, next    string
}

func (l *lane) text() string {
	return l.above + "\ntop" + gap + "value = " + l.value + gap + "bottom\n" + l.below
}

type soak struct {
	*world
	e        *lsptest.Editor
	random   *rand.Rand
	lanes    []*lane
	finished sync.Map
	counts   map[string]int
}

// endings gives each kind of job its end.
var endings = map[string]string{
	"edit": "done", "stage": "done", "answer": "done", "hang": "cancelled", "spawn": "cancelled", "error": "failed", "cut": "failed",
	"garbage": "failed",
}

func (s *soak) ended(id string) lsptest.Job {
	var job any
	s.e.Await("the end of "+id, func() (ok bool) {
		job, ok = s.finished.LoadAndDelete(id)
		return ok
	})
	return job.(lsptest.Job)
}

func (s *soak) typeIn(l *lane) {
	typed := randomText(s.random, []string{"a", "é", "🙂", "\n"}, 4)
	part, offset := &l.above, 0
	if s.random.IntN(2) == 0 {
		part, offset = &l.below, len(l.text())-len(l.below)
	}
	start := boundary(s.random, *part, 0, len(*part))
	end := boundary(s.random, *part, start, start+len(*part)/4)
	s.e.Splice(l.path, offset+start, offset+end, typed)
	*part = (*part)[:start] + typed + (*part)[end:]
	s.counts["keystrokes"]++
}

func (s *soak) start(l *lane, next string) {
	orders := slices.Concat(slices.Sorted(maps.Keys(endings)), slices.Repeat([]string{"edit"}, 6))
	l.order, l.next = orders[s.random.IntN(len(orders))], next
	switch l.order {
	case "stage":
		l.job = s.e.Do("pillion.stage", fmt.Sprintf("sed s/%s/%s/ %s > new && cat new > %[3]s && rm new", l.value, l.next, l.path))
	case "spawn":
		l.job = s.e.Do("pillion.stage", "sleep 600 > "+l.pipe+" & wait")
	default:
		l.job = s.e.Do("pillion.ask", object{"uri": s.uri(l.path),
			"prompt": strings.Join([]string{"OBEY", l.order, l.path, l.value, l.next}, " ")})
	}
}

func (s *soak) finish(l *lane) {
	switch l.order {
	case "hang":
		s.e.Do("pillion.cancel", l.job)
	case "spawn":
		outlive(s.e, l.pipe, func() { s.e.Do("pillion.cancel", l.job) })
	}
	job := s.ended(l.job)
	wantEqual(s.t, job.Title+": "+job.Error, []any{job.State, job.Proposal != ""},
		[]any{endings[l.order], l.order == "edit" || l.order == "stage"})
	s.counts[l.order]++
	if job.Proposal == "" {
		return
	}
	decide := func(step, want string) {
		id := s.e.Do("pillion."+step, job.Proposal)
		s.typeIn(l) // while the edit is on its way
		decided := s.ended(id)
		wantEqual(s.t, decided.Message, decided.State, want)
		s.counts[step+" "+want]++
	}
	switch s.random.IntN(5) {
	case 0:
		decide("reject", "done")
	case 1:
		decide("accept", "done")
		decide("undo", "done")
		decide("reject", "done")
	case 2:
		mine := "u" + l.next[1:]
		s.e.Type(l.path, l.value, mine)
		l.value = mine
		decide("accept", "failed")
		decide("reject", "done")
	default:
		decide("accept", "done")
		l.value = l.next
	}
}

var fullSoak = flag.Bool("soak", false, "run all 1,000 jobs under the race detector too, and not 200")

// Eight jobs at a time run in one server, while the user types, cancels and
// saves settings and the model fails. The test predicts every buffer.
func TestAThousandJobs(t *testing.T) {
	lanes, rounds := 8, 125
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) && !*fullSoak {
		rounds = 25
	}
	testenv.Need(t, "sh")
	s := &soak{world: newWorld(t, nil), random: rand.New(rand.NewPCG(9, 9)), counts: map[string]int{}}
	var key atomic.Value
	model := obedientModel(t, &key)
	configure := func(round int) {
		testenv.WriteFiles(t, s.home, files{".config/pillion/config.yml": fmt.Sprintf(
			"default-api: m\ndefault-model: m\napis: {m: {base-url: '%s/v1', api-key: soak-test-key-%d, models: {m: {}}}}\n"+
				"max-retries: 0\ncooldown: off\n", model.URL, round)})
	}
	configure(0)
	s.e = s.editWith(lsptest.Neovim(), lsptest.Options{
		Init: object{"extension": true}, Forgetful: true, OnDone: func(job lsptest.Job) { s.finished.Store(job.ID, job) },
	})
	for i := range lanes {
		l := &lane{path: fmt.Sprintf("f%d.go", i), value: "v000", pipe: namedPipe(t)}
		testenv.WriteFiles(t, s.root, files{l.path: l.text()})
		s.e.Open(l.path)
		s.lanes = append(s.lanes, l)
	}

	var goroutines, descriptors int
	var heap uint64
	for round := 1; round <= rounds; round++ {
		for _, l := range s.lanes {
			s.start(l, fmt.Sprintf("v%03d", round))
			s.typeIn(s.lanes[s.random.IntN(lanes)])
		}
		if round%5 == 0 {
			configure(round)
			s.counts["saves of the settings"]++
		}
		for _, l := range s.lanes {
			s.typeIn(s.lanes[s.random.IntN(lanes)])
			s.finish(l)
		}
		for _, l := range s.lanes {
			wantEqual(t, fmt.Sprint(l.path, " after round ", round), s.e.Text(l.path), l.text())
		}
		if round == rounds/5 {
			model.CloseClientConnections()
			heap, goroutines, descriptors = heapInUse(), runtime.NumGoroutine(), openFiles()
		}
	}
	s.e.Await("the last settings to be in use", func() bool {
		s.ended(s.e.Do("pillion.ask", "OBEY answer to the key"))
		return key.Load() == fmt.Sprint("Bearer soak-test-key-", rounds)
	})

	model.CloseClientConnections()
	defer func() {
		if t.Failed() {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
		}
	}()
	s.e.Await("the goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines && s.e.OpenProgress() == 0 })
	s.e.Await("the files to close", func() bool { return openFiles() <= descriptors })
	if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		t.Errorf("a child is left: %d, %v", pid, err)
	}
	// The last job's end may still be being published.
	var last uint64
	s.e.Await(fmt.Sprint("the heap to come back near ", heap, " bytes"), func() bool {
		last = heapInUse()
		return last <= heap+512<<10
	})
	t.Logf("%v\ngoroutines: %d, then %d; open files: %d, then %d; heap: %d KiB, then %d KiB",
		s.counts, goroutines, runtime.NumGoroutine(), descriptors, openFiles(), heap>>10, last>>10)
}
