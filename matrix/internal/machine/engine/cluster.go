package engine

import (
	"context"
	"errors"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Cluster is an engine of many machines that itself chooses one for a cell
// and hands out its GPU. It is neither inspected nor locked.
type Cluster struct {
	// Cells is how many may be in flight.
	Cells int
	Nodes []Node
	// Placement holds the options that every cell is started with.
	Placement results.Placement
}

// A Node is what a cluster says of one of its machines. What is empty is unknown.
type Node struct {
	Name   Labelled
	Kernel string
	// Vendor made the node's GPUs, if it has any, and Resource asks for one.
	Vendor, Resource    string
	Model, Arch, Driver Labelled
	// GPUs is how many of them it has, or zero if that is unknown.
	GPUs int
}

// A Labelled is a fact about a node, with the labels that select the nodes of
// which it is true.
type Labelled struct {
	Value  string
	Labels Labels
}

// Labels select the nodes that have all of them.
type Labels map[string]string

// A Puller is an engine with no store, whose machines pull images as cells start.
type Puller interface {
	// Resolve leaves the Digest empty if only a started cell can tell it.
	Resolve(ctx context.Context, request images.Request, pull images.PullPolicy) (images.Image, error)
}

// Identified is a Container that knows which image it really runs.
type Identified interface {
	ImageDigest() string
}

// ErrUnscheduled marks an error of Start for a cell that found no machine.
var ErrUnscheduled = errors.New("no node took the cell")

// ErrOutOfMemory ends the stream of a container that the kernel killed as a
// whole, agent and all.
var ErrOutOfMemory = errors.New("the kernel killed the whole container for lack of memory")
