// Package exit has the program's exit codes, which scripts depend on, and the errors that carry them.
package exit

import (
	"errors"
	"fmt"

	"pillion/engines/secret"
)

// Code is an exit code.
type Code int

// The codes besides success.
const (
	Failure     Code = 1
	Usage       Code = 2
	Pending     Code = 3 // a proposal or plan waits for the user
	Interrupted Code = 130
)

// Error ends the process with a code of its own. With a nil Err nothing is printed.
type Error struct {
	Code Code
	Err  error
}

func (e Error) Error() string {
	if e.Err == nil {
		return fmt.Sprint("exit status ", e.Code)
	}
	return e.Err.Error()
}

func (e Error) Unwrap() error { return e.Err }

// Usagef reports a command line that makes no sense.
func Usagef(format string, args ...any) error { return Error{Usage, fmt.Errorf(format, args...)} }

// Message is what the user is told about err, which may be nothing.
func Message(err error) string {
	coded, hasCode := errors.AsType[Error](err)
	if err == nil || hasCode && coded.Err == nil {
		return ""
	}
	return secret.Hide(err.Error())
}
