package probes

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/secret"
	"github.com/gpumatrix/gpumatrix/probes/internal/usage"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
	"github.com/gpumatrix/gpumatrix/results"
)

// An Environment is what all the steps of a cell share.
type Environment struct {
	// Env is laid over the image's variables; a nil value removes one.
	Env map[string]*string
	// Secrets are variables whose values are masked in all that comes back.
	Secrets map[string]string
	// Kept holds what Session.Kept returned in another cell of the same image.
	Kept map[string][]byte
	// SharedCgroup means that processes outside the cell share its cgroup, so
	// that an OOM kill there need not be the cell's.
	SharedCgroup bool
	// Entrypoint, if not empty, is a command that starts each step, given as its
	// last arguments.
	Entrypoint []string
	// Ulimits are set as far as the cell's rights allow. A Driver reads them back.
	Ulimits []results.Ulimit
}

// A Session is the host's end of the conversation with one agent. Its methods
// block until the agent answers or the stream is closed, and are not safe for
// concurrent use. After an error the session is of no more use.
type Session struct {
	in           *bufio.Reader
	out          io.Writer
	secrets      secret.Values
	sharedCgroup bool
	facts        results.Facts
	// initUsed is nil until an init has been watched.
	initUsed *usage.Init
}

// Connect greets the agent at the other end of a stream.
func Connect(stream io.ReadWriter, env Environment) (*Session, error) {
	s := &Session{in: bufio.NewReader(stream), out: stream, secrets: secret.ValuesOf(env.Secrets), sharedCgroup: env.SharedCgroup}
	hello := &wire.Hello{Env: map[string]*string{}, Secrets: s.secrets, Kept: env.Kept, Entrypoint: env.Entrypoint}
	for _, limit := range env.Ulimits {
		hello.Ulimits = append(hello.Ulimits, wire.Ulimit(limit))
	}
	maps.Copy(hello.Env, env.Env)
	for name, value := range env.Secrets {
		hello.Env[name] = &value
	}
	reply, err := s.ask(wire.Request{Hello: hello})
	if err != nil {
		return nil, err
	}
	s.learn(reply.Facts, nil)
	return s, nil
}

// Facts returns all that the agent and the steps so far have observed.
func (s *Session) Facts() results.Facts { return s.facts }

// Mask hides the session's secrets in text that came by another way.
func (s *Session) Mask(text string) string { return s.secrets.Mask(text) }

// Run runs one step and judges it.
func (s *Session) Run(step Step) (Outcome, error) {
	reply, err := s.ask(wire.Request{Step: step.request()})
	for ; err == nil && reply.Printed != nil && step.Live != nil; reply, err = s.receive() {
		_, _ = step.Live.Write(reply.Printed) // The verdict matters more than the view.
	}
	if err != nil {
		return Outcome{}, err
	}
	seen := reply.Outcome
	if seen == nil {
		return Outcome{}, errors.New("the agent answered a step with no outcome")
	}
	s.learn(seen.Notes.Facts, seen.Notes.Libraries)
	outcome := judge(step, *seen, s.sharedCgroup)
	switch {
	case step.isCommand():
		if step.Name == results.SetupProbe {
			seen.NothingRan = "" // A build may well run a test target that is empty.
		}
		judgeSuite(&outcome, step, *seen, s.initUsed)
	case step.Builtin == results.InitProbe && seen.Used != nil:
		s.initUsed = &usage.Init{Usage: *seen.Used, ICD: s.facts.ICD}
		// The watch may be too slow for a library, but init lists its own as well.
		for _, library := range seen.Notes.Libraries {
			s.initUsed.Libraries = append(s.initUsed.Libraries, s.Mask(library))
		}
	}
	outcome.Reason = s.Mask(outcome.Reason)
	outcome.Output = string(seen.Output)
	if outcome.Status == results.Unsupported && step.isCommand() {
		outcome.Reason = cmp.Or(lastLine(outcome.Output), outcome.Reason)
	}
	return outcome, nil
}

// A File is what a survey found at one path in a cell.
type File struct {
	Path string
	// Mode and GID are those of what the path leads to, if it is a link.
	Mode fs.FileMode
	GID  int
	// Link is the text of a symbolic link.
	Link string
	// Content is the first 256 KiB of a regular file that could be read.
	Content []byte
	// Denied marks a device node that the cell's user may not open.
	Denied bool
}

// Survey describes the files in the cell that match filepath.Glob patterns.
func (s *Session) Survey(patterns []string) ([]File, error) {
	reply, err := s.ask(wire.Request{Survey: patterns})
	var files []File
	for _, file := range reply.Files {
		files = append(files, File(file))
	}
	return files, err
}

// Kept returns what the built-in probes compiled for this image, such as the
// SYCL shim, so that later cells need not compile it again.
func (s *Session) Kept() (map[string][]byte, error) {
	reply, err := s.ask(wire.Request{Kept: true})
	return reply.Kept, err
}

// Exported returns what the steps so far have written to $GPUMATRIX_ENV. Secrets
// in the values are not masked.
func (s *Session) Exported() (map[string]*string, error) {
	reply, err := s.ask(wire.Request{Exported: true})
	return reply.Exported, err
}

// Close asks the agent to end, and waits for its final record.
func (s *Session) Close() error {
	reply, err := s.ask(wire.Request{Bye: true})
	if err == nil && !reply.Bye {
		return errors.New("the agent did not send its final record")
	}
	return err
}

func (s *Session) ask(request wire.Request) (wire.Reply, error) {
	if err := wire.Write(s.out, request); err != nil {
		return wire.Reply{}, fmt.Errorf("the agent stopped without an answer: %w", err)
	}
	return s.receive()
}

func (s *Session) receive() (wire.Reply, error) {
	var reply wire.Reply
	switch err := wire.Read(s.in, &reply); {
	case errors.Is(err, io.EOF):
		return wire.Reply{}, errors.New("the agent stopped without an answer")
	case err != nil:
		return wire.Reply{}, fmt.Errorf("the agent stopped without an answer: %w", err)
	case reply.Error != "":
		return wire.Reply{}, fmt.Errorf("the agent failed: %s", s.Mask(reply.Error))
	}
	return reply, nil
}

func (s *Session) learn(facts map[string]string, libraries []string) {
	for name, value := range facts {
		if value != "" {
			s.facts.Set(name, s.Mask(value))
		}
	}
	for _, library := range libraries {
		if library = s.Mask(library); !slices.Contains(s.facts.Libraries, library) {
			s.facts.Libraries = append(slices.Clip(s.facts.Libraries), library)
		}
	}
}
