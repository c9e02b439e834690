package run

import (
	"fmt"
	"time"

	"github.com/gpumatrix/gpumatrix/results"
)

// An Event is one step of a run's progress. Its Kind says which fields are set.
type Event struct {
	Kind EventKind
	// Cell is a cell's id.
	Cell  string
	Host  string
	Check results.Check
	// Checks holds all of a cell's results.
	Checks []results.Check
	// Topic names what a line of Progress is about, such as an image.
	Topic string
	Text  string
	// Dir is the run's folder.
	Dir string
	// Snapshot returns the run as it stands, at any later time.
	Snapshot func() *results.Run
}

// EventKind tells events apart. Later releases may add kinds.
type EventKind int

// The kinds of event.
const (
	// Started has Dir and Snapshot. Progress and Notice may come before it.
	Started EventKind = iota + 1
	// CellQueued has Cell, which is going to be run or refused. It comes again
	// for a cell that a host hands back.
	CellQueued
	// CellStarted has Cell and Host.
	CellStarted
	// Checked has Cell and Check, for a probe that ran.
	Checked
	// CellEnded has Cell and Checks.
	CellEnded
	// Progress has Topic and Text. An empty Text ends the topic.
	Progress
	// Notice has Text.
	Notice
	// Printed has Cell, and in Text the next output of the command that Topic
	// names. Secrets are masked, but nothing else is made safe to show.
	Printed
)

func (r *runner) emit(event Event) {
	if r.options.Observe == nil {
		return
	}
	r.emitting.Lock()
	defer r.emitting.Unlock()
	r.options.Observe(event)
}

func (r *runner) notice(format string, args ...any) {
	r.emit(Event{Kind: Notice, Text: fmt.Sprintf(format, args...)})
}

// showIfSlow reports progress on work that is usually too quick to mention.
// The work calls done when it ends.
func (r *runner) showIfSlow(topic, text string) (done func()) {
	shown := make(chan struct{})
	timer := time.AfterFunc(time.Second, func() {
		r.emit(Event{Kind: Progress, Topic: topic, Text: text})
		close(shown)
	})
	return func() {
		if !timer.Stop() {
			<-shown
			r.emit(Event{Kind: Progress, Topic: topic})
		}
	}
}
