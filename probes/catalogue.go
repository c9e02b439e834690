// Package probes holds the catalogue of built-in probes, builds the programs
// that run inside a cell, and speaks to them from outside.
package probes

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
)

// A Builtin is a probe that ships with gpumatrix.
type Builtin struct {
	Name string `json:"name"`
	// Catches says what kind of fault turns the probe red.
	Catches string `json:"catches"`
	// ByNameOnly keeps the probe out of its group and of the default suite.
	ByNameOnly bool `json:"by_name_only"`
}

var catalogue = []Builtin{
	{Name: "init", Catches: "a driver or runtime that does not load, a stub library, no device"},
	{Name: "toolkit", Catches: "an image whose own runtime is too new for the host's driver"},
	{Name: "copy/host-device", Catches: "lost or corrupted copies between ordinary host memory and the device"},
	{Name: "copy/pinned-device", Catches: "lost or corrupted copies between pinned host memory and the device"},
	{Name: "copy/device-device", Catches: "lost or corrupted copies within one device"},
	{Name: "copy/managed-device", Catches: "lost or corrupted copies between managed and device memory"},
	{Name: "copy/managed-host", Catches: "lost or corrupted copies between managed and host memory"},
	{Name: "copy/managed-managed", Catches: "lost or corrupted copies between two managed buffers"},
	{Name: "copy/peer", Catches: "lost or corrupted copies between two GPUs"},
	{Name: "copy/managed-in-flight", Catches: "a crash when the CPU reads managed memory during a queued copy, as on WSL"},
	{Name: "stream/destroy-idle", Catches: "an error or crash in destroying an idle stream"},
	{Name: "stream/destroy-busy", Catches: "work lost, or a crash, when a stream is destroyed with work queued"},
	{Name: "stream/finalizer", Catches: "a crash when a finalizer destroys a stream on another thread"},
	{Name: "stream/at-exit", Catches: "a crash when an exit handler destroys an idle stream"},
	{Name: "stream/churn", Catches: "races and exhaustion with many streams at once"},
	{Name: "stream/exit-busy", Catches: "a crash when the process exits with work still queued", ByNameOnly: true},
	{Name: "gc/churn", Catches: "a crash or corruption when finalizers free many small buffers"},
	{Name: "gc/large", Catches: "a crash or corruption when finalizers free buffers that take a large share of the device"},
	{Name: "gc/recover", Catches: "a device that stays unusable after a failed allocation"},
	{Name: "gc/leak", Catches: "freed memory that does not come back"},
	{Name: "kernel/launch", Catches: "a kernel that does not load, does not run or gives wrong results"},
	{Name: "kernel/shapes", Catches: "wrong results and stray writes with awkward launch shapes"},
	{Name: "kernel/compile", Catches: "a run-time compiler in the image that is broken or does not know the GPU"},
	{Name: "abi/struct", Catches: "host and device that disagree on a struct's size or offsets"},
	{Name: "lib/blas", Catches: "a cuBLAS or rocBLAS with no code for this GPU"},
	{Name: "framework/torch", Catches: "a PyTorch that is built for the CPU only, falls back to it, or computes wrongly", ByNameOnly: true},
	{Name: "framework/jax", Catches: "a JAX that is built for the CPU only, falls back to it, or computes wrongly", ByNameOnly: true},
	{Name: "framework/cupy", Catches: "a CuPy that cannot load its libraries, or computes wrongly", ByNameOnly: true},
	{Name: "framework/tensorflow", Catches: "a TensorFlow that is built for the CPU only, falls back to it, or computes wrongly", ByNameOnly: true},
	{Name: "framework/onnxruntime", Catches: "an ONNX Runtime that is built for the CPU only, falls back to it, or computes wrongly", ByNameOnly: true},
}

// Catalogue returns every built-in probe, in the order that they run.
func Catalogue() []Builtin { return slices.Clone(catalogue) }

// Defaults returns the names of the probes that run where a matrix names none.
func Defaults() []string {
	var names []string
	for _, b := range catalogue {
		if !b.ByNameOnly {
			names = append(names, b.Name)
		}
	}
	return names
}

// Expand returns the built-in probes that a full name or a group's name, such
// as "copy", stands for. It returns nil for any other name.
func Expand(name string) []string {
	var names []string
	for _, b := range catalogue {
		if b.Name == name || !b.ByNameOnly && results.Covers(name, b.Name) {
			names = append(names, b.Name)
		}
	}
	return names
}
