// Package engine is the contract between a run and whatever starts its cells.
// An engine starts the agent in an environment, connects its standard streams
// and cleans up. Deadlines and verdicts are written once, above it.
package engine

import (
	"context"
	"errors"
	"io"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// An Engine starts cells on one machine. It is safe for concurrent use.
// Engines that run images also implement images.Store or Puller.
type Engine interface {
	Info(ctx context.Context) (Info, error)
	// Start returns once the agent has been started. Its error is a
	// *CannotEnforce, wraps ErrLost, or else carries the engine's own words.
	Start(ctx context.Context, spec Spec) (Container, error)
	// Close stops whatever the engine started for itself.
	Close() error
}

// A Container is one started cell. Reading gives the agent's standard output
// and writing feeds its standard input.
type Container interface {
	io.ReadWriter
	// Stderr returns the end of what the agent or its launcher wrote to
	// standard error, to explain a stream that stopped early.
	Stderr() string
	// Close ends the cell and removes it. It unblocks Read and Write, and may
	// be called more than once. An error that wraps ErrNotCopiedBack makes the
	// cell an error; any other only means that something is left for a Sweeper.
	Close() error
}

// A Sweeper removes what dead runs left behind, never what a live run uses.
type Sweeper interface {
	// Sweep returns the names of what it removed.
	Sweep(ctx context.Context) ([]string, error)
}

// An Exporter shows what an image holds, without running anything of it.
type Exporter interface {
	// Export calls read with the image's variables, as NAME=VALUE, and its files,
	// as a tar stream. It returns images.ErrNotFound rather than pull an image.
	Export(ctx context.Context, ref string, read func(env []string, files io.Reader) error) error
}

// A Keeper keeps files between runs to save time: copies of mounts, and cache folders.
type Keeper interface {
	// ClearCaches returns the names of what it removed.
	ClearCaches(ctx context.Context) ([]string, error)
}

// An EntrypointReader is an engine that enforces the setting entrypoint.
type EntrypointReader interface {
	// Entrypoint returns what the engine would put before a command in an image.
	Entrypoint(ctx context.Context, image string) ([]string, error)
}

// ErrLost marks an error that came from losing the engine, not from the cell.
var ErrLost = errors.New("lost the engine")

// ErrAbsent marks the error of opening this machine's default engine where none
// is running. It reads as part of a sentence about that engine.
var ErrAbsent = errors.New("is not running")

// ErrNotCopiedBack says that what a cell wrote to an rw mount on a remote
// engine did not reach this machine.
var ErrNotCopiedBack = errors.New("could not copy an rw mount back")

// CannotEnforce is the error for a written setting that an engine would have
// to ignore.
type CannotEnforce struct {
	Engine  matrix.Engine
	Setting string
}

func (e *CannotEnforce) Error() string {
	return "the " + string(e.Engine) + " engine cannot enforce " + e.Setting
}

// Info is what an engine says of itself and its machine.
type Info struct {
	Abilities
	// Kind is what really answered, whatever the matrix called it. It is for
	// messages and records: to decide something, ask Abilities.
	Kind    matrix.Engine
	Version string
	// Machine is the same for engines that share a machine, and so its GPUs.
	Machine string
	// SameMachine means that the engine shares this process's files and devices.
	SameMachine bool
	OS          string
	Kernel      string
	// Arch is a GOARCH.
	Arch     string
	CPUs     int
	Rootless bool
	// Runtimes lists the named OCI runtimes.
	Runtimes []string
	// DefaultRuntime is the one of them that a container gets unasked.
	DefaultRuntime string
	// CDI means that the engine honours CDI device names.
	CDI bool
	// Address is where the engine was reached; empty if it needs no daemon.
	Address string
	// Notice, if not empty, is something that the user should be told once.
	Notice string
	// Cluster is nil for an engine of one machine.
	Cluster *Cluster
}

// Access is what a cell needs in order to reach a GPU. Its paths are on the
// engine's machine.
type Access struct {
	// Method is recorded with the results.
	Method string
	// NVIDIA holds the indices or UUIDs, or "all", of a --gpus request.
	NVIDIA []string
	// CDI holds qualified device names, such as nvidia.com/gpu=0.
	CDI     []string
	Runtime string
	Devices []string
	// Groups holds numeric ids, since names would be looked up in the image.
	Groups []int
	Binds  []Bind
	Env    map[string]string
	// Resource asks a cluster for Count GPUs, or for one if that is zero, and
	// Nodes for a node that any one of its entries selects.
	Resource string
	Count    int
	Nodes    []Labels
}

// A Bind shows a path of the engine's machine in a cell, read-only.
type Bind struct {
	Source, Target string
}
