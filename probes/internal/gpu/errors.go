//go:build linux

package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// The kinds of error that callers tell apart, with errors.Is.
var (
	ErrNotInstalled = errors.New("not installed")
	ErrNoDevice     = errors.New("no device")
	ErrOutOfMemory  = errors.New("out of memory")
	// ErrShuttingDown is a runtime's answer to a call made after it has shut down.
	ErrShuttingDown = errors.New("shutting down")
	// ErrUnsupported ends a probe as unsupported. It is for what the device or
	// the image cannot do, never for a call that fails.
	ErrUnsupported = errors.New("unsupported")
	// ErrUntestable ends a probe as an error: the fault is not the GPU stack's.
	ErrUntestable = errors.New("could not test")
)

// A Cause is a kind of error that the probes' own checks find. Its text is an
// id in the table of causes.
type Cause string

// The causes.
const (
	ErrWrongResult Cause = "wrong-result"
	ErrLeak        Cause = "memory-leak"
	ErrABI         Cause = "abi-mismatch"
)

func (c Cause) Error() string { return string(c) }

// Errorf returns an error of one of the kinds above, whose text does not
// mention the kind.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Errorf(format, args...)}
}

// Unsupported says which feature the device or the image lacks.
func Unsupported(format string, args ...any) error { return Errorf(ErrUnsupported, format, args...) }

// UntestableIfFull turns ErrOutOfMemory into ErrUntestable, and leaves other
// errors as they are. Use it for a request that fits unless the GPU is shared.
func UntestableIfFull(err error) error {
	if !errors.Is(err, ErrOutOfMemory) {
		return err
	}
	return Errorf(ErrUntestable, "%w; another process is probably using the GPU's memory", err)
}

type kindError struct{ kind, err error }

func (e *kindError) Error() string   { return e.err.Error() }
func (e *kindError) Unwrap() []error { return []error{e.kind, e.err} }

// A Code is what one of a library's status codes means.
type Code struct {
	// Name and Text are the vendor's own, which is what causes are matched on.
	Name, Text string
	// Kind is one of the kinds of error above, or nil.
	Kind error
}

// A CallError is a foreign call that reported failure.
type CallError struct {
	Call   string
	Status int32
	Code   Code
}

func (e *CallError) Error() string {
	text := e.Call + ": " + cmp.Or(e.Code.Name, "error")
	switch {
	case e.Status > 0xffff: // Level Zero documents its codes in hexadecimal.
		text += fmt.Sprintf(" (%#x)", e.Status)
	case e.Status != 0:
		text += fmt.Sprintf(" (%d)", e.Status)
	}
	return strings.TrimSuffix(text+": "+e.Code.Text, ": ")
}

func (e *CallError) Unwrap() error { return e.Code.Kind }

// HasStatus reports whether err is a call's failure with that status code.
func HasStatus(err error, status int32) bool {
	failure, ok := errors.AsType[*CallError](err)
	return ok && failure.Status == status
}

// NotReady turns the result of a call that polls a stream into that of
// Stream.Busy. The status is the API's code for unfinished work.
func NotReady(err error, status int32) (bool, error) {
	if HasStatus(err, status) {
		return true, nil
	}
	return false, err
}

// WithLog prints a compiler's log as the probe's output, and adds its first
// complaint to the error.
func WithLog(err error, log string) error {
	log = strings.TrimSpace(log)
	if log == "" {
		return err
	}
	fmt.Fprintln(os.Stderr, log)
	lines := strings.Split(log, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") })
	return fmt.Errorf("%w: %s", err, lines[max(first, 0)])
}
