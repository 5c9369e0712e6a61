// Package policy decides which of the agent's actions need the user's
// approval, and asks for it. A model never decides.
package policy

import (
	"context"
	"errors"
)

// Mode is the review-mode setting.
type Mode string

// The review modes.
const (
	Auto   Mode = "auto"   // ask unless the action is proved to be a read inside the workspace
	Always Mode = "always" // ask for every tool call
	Never  Mode = "never"  // ask for nothing
)

// Question asks the user to approve one action.
type Question struct {
	Title  string // "Run in the shadow"
	Detail string // the exact command, path or URL
	// Always says what a standing approval would cover. Empty means that
	// none is offered.
	Always string
}

// Answer is the user's reply to a Question.
type Answer int

// The possible answers.
const (
	Deny        Answer = iota // refuse; the model is told
	AllowOnce                 // this action only
	AllowAlways               // all that Question.Always describes
	Cancel                    // end the run
)

// Asker puts a question to the user and waits. It returns an error when there
// is nobody to ask.
type Asker func(context.Context, Question) (Answer, error)

// ErrCancelled ends a run because the user answered Cancel.
var ErrCancelled = errors.New("cancelled by the user")
