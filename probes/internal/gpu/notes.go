//go:build linux

package gpu

import (
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

var notes struct {
	sync.Mutex
	to       io.Writer
	inFlight []string
}

// SendNotesTo names where notes go. Until it is called they are dropped.
func SendNotesTo(w io.Writer) {
	notes.Lock()
	defer notes.Unlock()
	notes.to = w
}

// Send writes a note at once, so that it outlives a crash.
func Send(note wire.Note) {
	notes.Lock()
	defer notes.Unlock()
	send(note)
}

func send(note wire.Note) {
	if notes.to != nil {
		// If the agent has gone, there is nowhere to report that either.
		_ = json.NewEncoder(notes.to).Encode(note)
	}
}

// Announce says that a call is in flight until done is called. Of calls that
// overlap, the newest is the one named. Library does this by itself.
func Announce(call string) (done func()) {
	notes.Lock()
	defer notes.Unlock()
	notes.inFlight = append(notes.inFlight, call)
	send(wire.Note{Call: &call})

	return func() {
		notes.Lock()
		defer notes.Unlock()
		i := slices.Index(notes.inFlight, call)
		notes.inFlight = slices.Delete(notes.inFlight, i, i+1)
		newest := ""
		if n := len(notes.inFlight); n > 0 {
			newest = notes.inFlight[n-1]
		}
		send(wire.Note{Call: &newest})
	}
}
