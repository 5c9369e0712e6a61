package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"pillion/engines/agent/policy"
)

// State says where a job is in its life.
type State string

// The states of a job. The last three are final.
const (
	Running   State = "running"
	Waiting   State = "waiting" // for the user
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Running && s != Waiting }

// Status is a job at one moment.
type Status struct {
	State     State
	Progress  string
	Questions []OpenQuestion
	Err       error // why it failed
}

// OpenQuestion is a question that waits for the user's answer.
type OpenQuestion struct {
	Question
	ID     string
	answer chan Reply
}

// Jobs runs verbs in the background, for a front that serves many at once.
type Jobs struct {
	changed func()
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu              sync.Mutex // guards the counters and every Job
	jobs, questions int        // how many there have been
}

// NewJobs returns a set of jobs that end with ctx. It calls changed, which
// must not block, after any job's status has changed.
func NewJobs(ctx context.Context, changed func()) *Jobs {
	ctx, stop := context.WithCancel(ctx)
	return &Jobs{changed: changed, ctx: ctx, stop: stop}
}

// Start calls run on a goroutine of its own. A panic there fails that job only.
func (js *Jobs) Start(run func(context.Context, *Job) error) *Job {
	ctx, cancel := context.WithCancel(js.ctx)
	js.mu.Lock()
	defer js.mu.Unlock()
	js.jobs++
	j := &Job{ID: "j" + strconv.Itoa(js.jobs), jobs: js, cancel: cancel}
	if ctx.Err() != nil {
		j.final = Cancelled
		return j
	}
	js.running.Go(func() {
		var err error
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("internal error: %v", r)
			}
			j.end(ctx, err)
		}()
		err = run(ctx, j)
	})
	return j
}

// Close cancels every job and waits for them all to end.
func (js *Jobs) Close() {
	js.mu.Lock()
	js.stop() // under the lock, so that no Start is half done
	js.mu.Unlock()
	js.running.Wait()
}

// Job is one running verb. It is safe for concurrent use.
type Job struct {
	ID     string
	jobs   *Jobs
	cancel context.CancelFunc

	final     State // "" until it has ended
	err       error
	progress  string
	waits     int
	questions []OpenQuestion
}

func (j *Job) update(change func()) {
	j.jobs.mu.Lock()
	change()
	j.jobs.mu.Unlock()
	j.jobs.changed()
}

func (j *Job) end(ctx context.Context, err error) {
	j.update(func() {
		switch {
		case err == nil:
			j.final = Done
		case ctx.Err() != nil || errors.Is(err, policy.ErrCancelled):
			j.final = Cancelled
		default:
			j.final, j.err = Failed, err
		}
		j.progress = ""
	})
	j.cancel()
}

// Status returns the job as it is now.
func (j *Job) Status() Status {
	j.jobs.mu.Lock()
	defer j.jobs.mu.Unlock()
	status := Status{State: j.final, Progress: j.progress, Err: j.err}
	switch {
	case j.final != "":
	case j.waits > 0 || len(j.questions) > 0:
		status.State, status.Questions = Waiting, slices.Clone(j.questions)
	default:
		status.State = Running
	}
	return status
}

// Cancel asks the job to end, and returns without waiting.
func (j *Job) Cancel() { j.cancel() }

// Progress records what the job is doing now.
func (j *Job) Progress(line string) { j.update(func() { j.progress = line }) }

// Await shows the job as waiting for the user for as long as wait runs.
func (j *Job) Await(what string, wait func() error) error {
	j.update(func() {
		j.waits++
		j.progress = what
	})
	defer j.update(func() {
		j.waits--
		j.progress = ""
	})
	return wait()
}

// Ask puts a question in the job's status and waits for Answer. Other jobs go on.
func (j *Job) Ask(ctx context.Context, q Question) (Reply, error) {
	open := OpenQuestion{Question: q, answer: make(chan Reply, 1)}
	j.update(func() {
		j.jobs.questions++
		open.ID = "q" + strconv.Itoa(j.jobs.questions)
		j.questions = append(j.questions, open)
	})
	select {
	case answer := <-open.answer:
		return answer, nil
	case <-ctx.Done():
		j.Answer(open.ID, Reply{Answer: policy.Cancel})
		return Reply{Answer: policy.Cancel}, ctx.Err()
	}
}

// Answer settles one of the job's questions. It does nothing if that question
// is no longer open.
func (j *Job) Answer(id string, answer Reply) {
	j.update(func() {
		if i := slices.IndexFunc(j.questions, func(q OpenQuestion) bool { return q.ID == id }); i >= 0 {
			j.questions[i].answer <- answer
			j.questions = slices.Delete(j.questions, i, i+1)
		}
	})
}
