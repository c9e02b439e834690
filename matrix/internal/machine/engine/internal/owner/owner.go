// Package owner names the process that made a container, volume or folder, so
// that another process can tell later whether it is still in use.
package owner

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
)

// An ID is PLACE.PID.START. Processes in one place see the same process ids,
// and the start time tells a process from a later one with the same id.
type ID string

// State is what can be told of an owner from here.
type State int

// The states.
const (
	// Elsewhere means another machine, boot or PID namespace.
	Elsewhere State = iota
	Alive
	Dead
)

// Self returns the ID of this process.
func Self() ID { return of(os.Getpid()) }

// of returns the ID of a running process of this machine.
func of(pid int) ID {
	return ID(fmt.Sprintf("%s.%d.%s", place(), pid, startTime(pid)))
}

var place = sync.OnceValue(func() string {
	description, err := describePlace()
	if err != nil {
		description = rand.Text()
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(description)))
})

var form = regexp.MustCompile(`^([0-9a-f]{12})\.([1-9][0-9]{0,8})\.([0-9]*)$`)

// Valid reports whether id has the form that Self gives.
func (id ID) Valid() bool { return form.MatchString(string(id)) }

// State says Dead only if that is certain.
func (id ID) State() State {
	parts := form.FindStringSubmatch(string(id))
	if parts == nil || parts[1] != place() {
		return Elsewhere
	}
	pid, _ := strconv.Atoi(parts[2]) // The form allows only what fits.
	if ended(pid, parts[3]) {
		return Dead
	}
	return Alive
}
