package host

import (
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// nodeMachine describes a node as its labels do.
func nodeMachine(info engine.Info, node engine.Node) *passthrough.Machine {
	m := &passthrough.Machine{Engine: info, Platform: inventory.Platform(node.Kernel, nil)}
	if node.Vendor != "" {
		m.GPUs = []GPU{{Vendor: passthrough.Vendor(node.Vendor), Model: node.Model.Value, Arch: node.Arch.Value, Driver: node.Driver.Value}}
	}
	return m
}

// matchCluster turns a cell's claims into the labels of the nodes that meet
// them. The fit's GPU has only a vendor, so that no label can stand in for what
// must be read back in the cell.
func matchCluster(info engine.Info, plan matrix.Plan, allowUnsafe bool) (Fit, *Miss) {
	s := plan.Settings
	fit := Fit{Backend: s.Backend, plan: plan, machine: &passthrough.Machine{Engine: info}, allowUnsafe: allowUnsafe, placement: &engine.Access{}}
	if s.Passthrough != matrix.PassthroughAuto && s.Passthrough != matrix.PassthroughNone {
		cannot := &engine.CannotEnforce{Engine: info.Kind, Setting: "passthrough: " + string(s.Passthrough)}
		return Fit{}, newMiss([]lack{{text: cannot.Error()}})
	}
	if s.GPUs == matrix.AllGPUs {
		cannot := &engine.CannotEnforce{Engine: info.Kind, Setting: "gpus: all; give a count"}
		return Fit{}, newMiss([]lack{{text: cannot.Error()}})
	}
	vendors := vendorsFor(s)
	if vendors != nil || s.Platform != "" || s.CPUArch != "" {
		nodes, miss := fittingNodes(info, plan, allowUnsafe)
		if miss != nil {
			return Fit{}, miss
		}
		if vendors != nil {
			nodes = fit.takeGPU(nodes, vendors)
		}
		fit.placement.Nodes = selecting(nodes, s, info)
	}
	if fit.Count == 0 {
		access, _ := fit.machine.Access(passthrough.Request{Env: s.Env}) // Asking for no GPU cannot fail.
		access.Nodes = fit.placement.Nodes
		fit.placement = &access
	}
	return fit, nil
}

// fittingNodes returns at least one node, or else what the nearest one lacks.
func fittingNodes(info engine.Info, plan matrix.Plan, allowUnsafe bool) (nodes []engine.Node, nearest *Miss) {
	for _, node := range info.Cluster.Nodes {
		m := nodeMachine(info, node)
		lacks := platformLacks(m, plan.Settings)
		if vendorsFor(plan.Settings) != nil {
			_, more := fitting(m, plan, allowUnsafe)
			if lacks = append(lacks, more...); more == nil && node.GPUs > 0 && node.GPUs < plan.Settings.GPUs {
				lacks = append(lacks, tooFew(plan.Settings.GPUs, node.GPUs))
			}
		}
		if miss := newMiss(lacks); len(lacks) == 0 {
			nodes = append(nodes, node)
		} else if nearest == nil || miss.distance < nearest.distance {
			nearest = miss
		}
	}
	switch {
	case nodes != nil:
		return nodes, nil
	case nearest == nil:
		return nil, newMiss([]lack{{text: "has no " + info.Arch + " Linux node", extra: 2}})
	}
	return nil, nearest
}

// takeGPU settles on the preferred vendor's resource, and returns the nodes that have it.
func (f *Fit) takeGPU(nodes []engine.Node, vendors []passthrough.Vendor) []engine.Node {
	rank := func(n engine.Node) int { return slices.Index(vendors, passthrough.Vendor(n.Vendor)) }
	best := slices.MinFunc(nodes, func(a, b engine.Node) int { return rank(a) - rank(b) })
	s, vendor := f.plan.Settings, passthrough.Vendor(best.Vendor)
	f.GPUs = []GPU{{Vendor: vendor}}
	if s.Backend == matrix.BackendAuto && s.Device == matrix.GPU {
		f.Backend = backends[vendor]
	}
	if s.Passthrough != matrix.PassthroughNone {
		f.Count, f.placement.Method, f.placement.Resource = 1, engine.ByPlugin, best.Resource
		f.placement.Count = s.GPUs
		if vendor == passthrough.NVIDIA {
			f.placement.Env = map[string]string{passthrough.DriverPath: inventory.PluginDriverFolder}
			if s.Backend == matrix.BackendVulkan {
				maps.Copy(f.placement.Env, passthrough.NVIDIAGraphics())
			}
		}
	}
	return slices.DeleteFunc(nodes, func(n engine.Node) bool { return n.Resource != best.Resource })
}

// selecting uses only the labels that the claims rest on, so that nodes which
// join later will do as well. It returns nil if any node will.
func selecting(nodes []engine.Node, s matrix.Settings, info engine.Info) []engine.Labels {
	// No standard label tells WSL from Linux.
	byName := slices.ContainsFunc(info.Cluster.Nodes, func(n engine.Node) bool { return !onPlatform(nodeMachine(info, n), s) })
	var choices []engine.Labels
	for _, node := range nodes {
		labels := engine.Labels{}
		if byName {
			maps.Copy(labels, node.Name.Labels)
		}
		if s.Driver != "" {
			maps.Copy(labels, node.Driver.Labels)
		}
		if s.GPU != "" {
			maps.Copy(labels, node.Model.Labels)
			maps.Copy(labels, node.Arch.Labels)
		}
		if len(labels) > 0 && !slices.ContainsFunc(choices, func(other engine.Labels) bool { return maps.Equal(other, labels) }) {
			choices = append(choices, labels)
		}
	}
	return choices
}

// assignedGPU returns the GPU that a cluster gave a cell, as far as its files tell.
func assignedGPU(gpu GPU, files inventory.Snapshot) GPU {
	if nodes := files.RenderNodes(); len(nodes) > 0 {
		gpu.Render = nodes[0]
	}
	return gpu
}

// examineCluster lists each kind of GPU that the nodes' labels tell of.
func examineCluster(info engine.Info) Examination {
	e := Examination{Machine: &passthrough.Machine{Engine: info, Platform: matrix.Linux}, Methods: map[string][]string{}}
	for _, node := range info.Cluster.Nodes {
		for _, gpu := range nodeMachine(info, node).GPUs {
			if !slices.Contains(e.Machine.GPUs, gpu) {
				e.Machine.GPUs, e.Methods[gpu.Key] = append(e.Machine.GPUs, gpu), []string{engine.ByPlugin}
			}
		}
	}
	return e
}
