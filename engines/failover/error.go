package failover

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Kind is the cause of a failure, as far as the chain's policy depends on it.
type Kind int

// The kinds of failure, each with what the chain does about it.
const (
	Other       Kind = iota // next engine
	Auth                    // next key
	Quota                   // next key; the key cools
	Rate                    // next key, then retry; the key cools if the vendor says how long
	Overloaded              // retry
	Network                 // the connection broke or the reply was cut: retry
	Stalled                 // the server went silent: next engine, and one more try at the end
	Timeout                 // the engine's deadline passed: next engine
	Unreachable             // refused, unknown host or bad certificate: next engine
	TooLong                 // next engine
	NotFound                // next engine
	BadRequest              // next engine
	Refused                 // by the vendor's policy, such as on content or region: next engine
)

var kindNames = [...]string{
	"failed", "key refused", "out of quota", "rate limited", "server error", "connection lost",
	"stalled", "timed out", "unreachable", "too long", "not found", "bad request", "refused",
}

func (k Kind) String() string { return kindNames[k] }

// Error is a failure that an engine has classified.
type Error struct {
	Kind    Kind
	Status  int    // the HTTP status, if there was one
	Message string // in the vendor's words
	// Code and Param are the vendor's name for the error and the field that it blames, if it gave them.
	Code, Param string
	Hint        string // what the user can do about it
	// RetryAfter is how long the vendor asked to be left alone.
	RetryAfter time.Duration
	// Final ends the chain, because no other engine should be asked.
	Final bool
	Err   error // the cause, if there is one; it is the message when Message is empty
}

// Errorf returns an Error of the given kind. It wraps as fmt.Errorf does.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	text := e.Message
	if text == "" && e.Err != nil {
		text = e.Err.Error()
	}
	if e.Status != 0 {
		label := fmt.Sprintf("%s (HTTP %d)", e.Kind, e.Status)
		if text == "" {
			text = label
		} else {
			text = label + ": " + text
		}
	}
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// KindOf classifies any error. For a whole chain's error it is the kind of the
// last attempt.
func KindOf(err error) Kind {
	if all, ok := errors.AsType[*Exhausted](err); ok && len(all.Attempts) > 0 {
		err = all.Attempts[len(all.Attempts)-1].Err
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return Unreachable
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && !dns.IsTimeout {
		return Unreachable
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		if op.Op == "dial" || op.Op == "proxyconnect" {
			return Unreachable
		}
		return Network
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Timeout
	}
	if isCut(err) {
		return Network
	}
	return Other
}

// details returns err's classification, whether or not an engine supplied one.
func details(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Kind: KindOf(err), Err: err}
}
