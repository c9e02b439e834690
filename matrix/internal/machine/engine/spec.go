package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Spec is a launch with what an engine needs to carry it out. Zero values ask
// for nothing.
type Spec struct {
	// Launch holds what the matrix asks for. Its Image is the ID that the
	// engine's own store gave, and its Env is set on the container itself,
	// where passthrough hooks read it. Engines take the passthrough from Access.
	results.Launch
	// Access is how the host lets the cell reach its GPUs.
	Access Access
	// WantsNetwork asks for the engine's default network where Network is empty.
	// Without it, such a cell gets no network if the engine can arrange that.
	WantsNetwork bool

	// Run and Cell label the container.
	Run, Cell string
	Programs  probes.Programs
	// Snapshots gives the files of copy mounts. If it is nil, the cell gets them
	// as they are when it starts.
	Snapshots *snapshot.Set
	// Pull matters only to a Puller.
	Pull images.PullPolicy
}

// The modes of a results.Mount.
const (
	ReadOnly  = string(matrix.ReadOnly)
	ReadWrite = string(matrix.ReadWrite)
	Copy      = string(matrix.Copy)
)

// Environ returns the cell's variables as sorted NAME=VALUE pairs, and the
// names to remove.
func (s Spec) Environ() (set, unset []string) {
	env := s.variables()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] == nil {
			unset = append(unset, name)
		} else {
			set = append(set, name+"="+*env[name])
		}
	}
	return set, unset
}

// variables lets what the user wrote win over what passthrough asks for, since
// that is what the cell is labelled with.
func (s Spec) variables() map[string]*string {
	env := map[string]*string{}
	for name, value := range s.Access.Env {
		env[name] = &value
	}
	if len(s.Cache) > 0 {
		// The agent needs to know of those that would be under XDG_CACHE_HOME.
		env["GPUMATRIX_CACHE"] = new(strings.Join(s.Cache, ":"))
	}
	maps.Copy(env, s.Env)
	return env
}

// WithVisibleDevices turns the choice of NVIDIA GPUs into CUDA_VISIBLE_DEVICES,
// for engines that cannot hide the others.
func (a Access) WithVisibleDevices() Access {
	if len(a.NVIDIA) == 0 || slices.Contains(a.NVIDIA, "all") {
		return a
	}
	env := map[string]string{"CUDA_VISIBLE_DEVICES": strings.Join(a.NVIDIA, ",")}
	maps.Copy(env, a.Env)
	a.Env = env
	return a
}

// Stored returns the launch as a run keeps it: with the passthrough and the
// engine's own choices filled in, so that it can be repeated without the host.
func (s Spec) Stored(info Info) *results.Launch {
	if info.SharesProcesses {
		s.Access = s.Access.WithVisibleDevices()
	}
	launch, access := s.Launch, s.Access
	launch.Engine, launch.Arch, launch.Env = string(info.Kind), info.Arch, s.variables()
	launch.GPUs, launch.CDI, launch.Runtime = access.NVIDIA, access.CDI, access.Runtime
	launch.Devices, launch.Groups = access.Devices, access.Groups
	var binds []results.Mount
	for _, bind := range access.Binds {
		binds = append(binds, results.Mount{Source: bind.Source, Target: bind.Target, Mode: ReadOnly})
	}
	launch.Mounts = slices.Concat(binds, s.Mounts)
	if s.Network == "" && !s.WantsNetwork && info.CutsNetwork {
		launch.Network = "none"
	}
	if info.Cluster != nil {
		placement := info.Cluster.Placement
		placement.Resource, placement.GPUs = access.Resource, access.Count
		for _, labels := range access.Nodes {
			placement.Nodes = append(placement.Nodes, labels)
		}
		launch.Placement = &placement
	}
	return &launch
}

// SpecOf is the reverse of Stored, for a cell that has a Launch.
func SpecOf(cell results.Cell) Spec {
	launch := *cell.Launch
	spec := Spec{Launch: launch, Cell: cell.ID, WantsNetwork: true, Access: Access{
		Method: cell.Facts.Passthrough, NVIDIA: launch.GPUs, CDI: launch.CDI, Runtime: launch.Runtime,
		Devices: launch.Devices, Groups: launch.Groups,
	}}
	if launch.Placement != nil {
		spec.Access.Resource, spec.Access.Count = launch.Placement.Resource, launch.Placement.GPUs
		for _, labels := range launch.Placement.Nodes {
			spec.Access.Nodes = append(spec.Access.Nodes, labels)
		}
	}
	return spec
}
