package lsp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"

	"pillion/editors/testenv"
	"pillion/lsp/lsptest"
)

// obedientModel does what a prompt such as "OBEY edit a.go v1 v2" says, faults
// included. Unlike llmtest it keeps no requests, which would hide a leak.
func obedientModel(t *testing.T) *httptest.Server {
	order := regexp.MustCompile(`OBEY (\w+) (\S+) (\w+) (\w+)`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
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
			send(object{"tool_calls": []object{{"index": 0, "id": "c", "function": object{"name": call.Name, "arguments": call.Arguments}}}}, "tool_calls")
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

// Eight jobs at a time run in one server, while the user types, cancels and
// saves settings and the model fails. The test predicts every buffer.
func TestAThousandJobs(t *testing.T) {
	const lanes, rounds = 8, 125
	r := rand.New(rand.NewPCG(9, 9))
	w := newWorld(t, nil)
	model := obedientModel(t)
	configure := func(round int) {
		testenv.WriteFiles(t, w.home, files{".config/pillion/config.yml": fmt.Sprintf(
			"default-api: m\ndefault-model: m\napis: {m: {base-url: '%s/v1', api-key: soak-test-key, models: {m: {}}}}\nmax-retries: 0\ncooldown: off\n# %d\n", model.URL, round)})
	}
	configure(0)
	var finished sync.Map
	e := w.editWith(lsptest.Neovim(), lsptest.Options{
		Init: object{"extension": true}, Forgetful: true, OnDone: func(job lsptest.Job) { finished.Store(job.ID, job) },
	})
	ended := func(id string) lsptest.Job {
		var job any
		e.Await("the end of "+id, func() (ok bool) {
			job, ok = finished.LoadAndDelete(id)
			return ok
		})
		return job.(lsptest.Job)
	}

	type lane struct{ path, above, value, below, job, order, next string }
	text := func(l *lane) string {
		return l.above + "\ntop" + gap + "value = " + l.value + gap + "bottom\n" + l.below
	}
	all := make([]*lane, lanes)
	for i := range all {
		all[i] = &lane{path: fmt.Sprintf("f%d.go", i), value: "v000"}
		testenv.WriteFiles(t, w.root, files{all[i].path: text(all[i])})
		e.Open(all[i].path)
	}
	typeSomewhere := func() {
		l, typed := all[r.IntN(lanes)], randomText(r, []string{"a", "é", "🙂", "\n"}, 4)
		part, offset := &l.above, 0
		if r.IntN(2) == 0 {
			part, offset = &l.below, len(text(l))-len(l.below)
		}
		start := boundary(r, *part, 0, len(*part))
		end := boundary(r, *part, start, start+len(*part)/4)
		e.Splice(l.path, offset+start, offset+end, typed)
		*part = (*part)[:start] + typed + (*part)[end:]
	}

	var goroutines int
	var heap uint64
	ends := map[string]int{}
	for round := 1; round <= rounds; round++ {
		for _, l := range all {
			l.order = []string{"edit", "edit", "edit", "edit", "answer", "hang", "error", "cut", "garbage"}[r.IntN(9)]
			l.next = fmt.Sprintf("v%03d", round)
			l.job = e.Do("pillion.ask", object{"uri": w.uri(l.path), "prompt": strings.Join([]string{"OBEY", l.order, l.path, l.value, l.next}, " ")})
			typeSomewhere()
		}
		if round%5 == 0 {
			configure(round)
		}
		for _, l := range all {
			if typeSomewhere(); l.order == "hang" {
				e.Do("pillion.cancel", l.job)
			}
			job := ended(l.job)
			want := map[string]string{"edit": "done", "answer": "done", "hang": "cancelled", "error": "failed", "cut": "failed", "garbage": "failed"}
			wantEqual(t, job.Title+": "+job.Error, []any{job.State, job.Proposal != ""}, []any{want[l.order], l.order == "edit"})
			ends[job.State]++
			if job.Proposal == "" {
				continue
			}
			steps := [][]string{{"accept"}, {"accept"}, {"reject"}, {"accept", "undo", "reject"}}[r.IntN(4)]
			for _, step := range steps {
				typeSomewhere()
				decided := ended(e.Do("pillion."+step, job.Proposal))
				wantEqual(t, decided.Message, decided.State, "done")
			}
			if len(steps) == 1 && steps[0] == "accept" {
				l.value = l.next
			}
		}
		for _, l := range all {
			wantEqual(t, fmt.Sprint(l.path, " after round ", round), e.Text(l.path), text(l))
		}
		if round == rounds/5 {
			model.CloseClientConnections()
			goroutines, heap = runtime.NumGoroutine(), heapInUse()
		}
	}

	model.CloseClientConnections()
	defer func() {
		if t.Failed() {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
		}
	}()
	e.Await("the goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines && e.OpenProgress() == 0 })
	last := heapInUse()
	t.Logf("ends: %v; goroutines: %d, then %d; heap: %d KiB, then %d KiB", ends, goroutines, runtime.NumGoroutine(), heap>>10, last>>10)
	if last > heap+512<<10 {
		t.Errorf("the heap grew from %d to %d bytes over %d jobs", heap, last, lanes*rounds*4/5)
	}
}
