package llm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"pillion/workspace/atomicfile"
)

// lessons is what one model's server has shown of itself. Values are replaced whole, and never changed in place.
type lessons struct {
	// Described is the server's own description of the model. It is nil until the server has been asked.
	Described *description `json:"described,omitempty"`
	LlamaCpp  bool         `json:"llamaCpp,omitempty"`

	// The rest was learned from refusals.
	Refused  features `json:"refused,omitempty"`
	Efforts  []string `json:"efforts,omitempty"`
	Window   int      `json:"window,omitempty"`
	Output   int      `json:"output,omitempty"`
	Adaptive bool     `json:"adaptive,omitempty"`
	Blind    bool     `json:"blind,omitempty"`
	MaxTools int      `json:"maxTools,omitempty"`
	BadTools []string `json:"badTools,omitempty"` // by Tool.digest

	// suspectTools were left out on a refusal that named none, so some are innocent. They are not stored.
	suspectTools []string
	// refusedImages says that a request was answered only without its images, which may be the fault of one of them. It is not stored.
	refusedImages bool
}

// lessons returns what is known so far, which at first is what earlier processes have stored.
func (e *Endpoint) lessons() lessons {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.loadLessons()
	return e.learned
}

func (e *Endpoint) loadLessons() {
	if e.loaded || e.lessonsDir == "" {
		return
	}
	e.loaded = true
	var stored lessons
	data, err := os.ReadFile(e.lessonsPath())
	if err == nil && json.Unmarshal(data, &stored) == nil { // a file that is missing or damaged is learned again
		e.learned = stored
	}
}

// learn changes the lessons, and stores those that will hold for other processes.
func (e *Endpoint) learn(change func(*lessons)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.loadLessons()
	before := e.lasting(e.learned)
	change(&e.learned)
	after := e.lasting(e.learned)
	if e.lessonsDir != "" && !reflect.DeepEqual(before, after) {
		_ = replaceFile(e.lessonsPath(), after) // at worst the next process is refused once more
	}
}

// lasting leaves out what may be different tomorrow. The user's own server is
// soon restarted with other flags or weights, and a refusal from it costs nothing.
func (e *Endpoint) lasting(l lessons) lessons {
	l.suspectTools, l.refusedImages = nil, false
	if e.selfHosted() || l.LlamaCpp {
		l.Refused = l.Refused.without(tools, largeWindow, schemaMode, thinkingOn)
		l.Described, l.Window, l.Blind = nil, 0, false
	}
	return l
}

// lessonsPath depends on the model's settings too, since a refusal may be of one of them.
func (e *Endpoint) lessonsPath() string {
	identity, _ := json.Marshal([]any{e.BaseURL, e.Protocol, e.Model, e.Options}) // they came from YAML or JSON
	sum := sha256.Sum256(identity)
	return filepath.Join(e.lessonsDir, fmt.Sprintf("%x.json", sum[:12]))
}

// replaceFile writes value as JSON, so that a reader sees all of it or none.
func replaceFile(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.WriteUnflushed(path, data)
}
