package engine

import (
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/probes"
)

// Abilities are what an engine declares that it can do. Code outside the
// engines asks these, and never which engine it has.
type Abilities struct {
	// Enforces names the settings that the engine applies. It may still refuse
	// one value of a setting when it starts a cell.
	Enforces []string
	// Passthrough lists the methods by which the engine can give a cell a GPU.
	Passthrough []string
	// RunsImages is false for an engine whose cells are the machine itself.
	RunsImages bool
	// StoresImages means that the engine is an images.Store.
	StoresImages bool
	// StartsByDigest means that a registry's digest can stand for an image's ID.
	StartsByDigest bool
	// CutsNetwork means that a cell has no network unless it asks for one.
	CutsNetwork bool
	// SharesProcesses means that cells are children of this process. They have
	// its user's rights and its cgroup, and can see all of its devices.
	SharesProcesses bool
	// ExtendsLibraryPath means that the engine adds the folder of the GPU's
	// libraries to the cell's LD_LIBRARY_PATH, which must then not be set again.
	ExtendsLibraryPath bool
	// TakesGuests means that another client of the engine, such as
	// testcontainers, can create a container with all of a cell's settings.
	TakesGuests bool
	// KeepsCaches means that a cell's cache folders last between runs.
	KeepsCaches bool
}

// Offers reports whether the engine has a method of passthrough, set up or not.
func (a Abilities) Offers(method string) bool { return slices.Contains(a.Passthrough, method) }

// Environment returns what the agent of a cell must be told, but for its secrets.
func (a Abilities) Environment(spec Spec) probes.Environment {
	env := maps.Clone(spec.Env)
	if a.ExtendsLibraryPath && env["LD_LIBRARY_PATH"] != nil {
		delete(env, "LD_LIBRARY_PATH")
	}
	return probes.Environment{Env: env, SharedCgroup: a.SharesProcesses, Entrypoint: spec.Entrypoint, Ulimits: spec.Ulimits}
}

// Refuse returns a *CannotEnforce for the first setting of a cell that the
// engine does not declare, or nil if there is none.
func (i Info) Refuse(spec Spec) error {
	if name := setting.Unenforced(spec.Launch, i.Enforces); name != "" {
		return &CannotEnforce{Engine: i.Kind, Setting: name}
	}
	if len(spec.Cache) > 0 && !i.KeepsCaches {
		return &CannotEnforce{Engine: i.Kind, Setting: "cache"}
	}
	return nil
}

// ImageOptions returns what a resolver of images has to know of the engine.
func (i Info) ImageOptions() images.Options {
	return images.Options{Engine: string(i.Kind) + " " + i.Machine, Arch: i.Arch}
}
