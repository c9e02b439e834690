package matrix

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

const setupTimeout = 30 * time.Minute

func needsDevice(s *file.Scope) bool { return s.InForce("backend").Text != string(BackendNone) }

// runs reports whether a cell has a probe or a setup step.
// A framework's probe needs no back end, since the framework opens the device.
func runs(s *file.Scope, p *file.Probe) bool {
	isFramework := len(p.Names) == 1 && results.Covers("framework", p.Names[0])
	return p.When.Holds(s) && (p.Own || isFramework || needsDevice(s))
}

func setupSteps(s *file.Scope) []Probe {
	return expandProbes(s, s.Setup, Settings{Timeout: setupTimeout, Repeat: 1})
}

// cellProbes returns the cell's probes, with init first if it needs a device.
func cellProbes(s *file.Scope, defaults Settings) []Probe {
	list := expandProbes(s, s.Probes, defaults)
	if !needsDevice(s) {
		return list
	}
	first := Probe{Name: results.InitProbe, Timeout: defaults.Timeout, Repeat: defaults.Repeat}
	if i := slices.IndexFunc(list, func(p Probe) bool { return p.Name == first.Name }); i >= 0 {
		first = list[i]
		list = slices.Delete(list, i, i+1)
	}
	return slices.Insert(list, 0, first)
}

// expandProbes returns a probe for each name of each entry that the cell runs.
func expandProbes(s *file.Scope, entries []*file.Probe, defaults Settings) (list []Probe) {
	for _, entry := range entries {
		if !runs(s, entry) {
			continue
		}
		for _, name := range entry.Names {
			p := Probe{
				Name: name, Output: entry.Output.Get(s), Env: s.Env(entry.Env), When: observed(entry.When),
				Timeout: cmp.Or(entry.Timeout.Get(s), defaults.Timeout), Repeat: cmp.Or(entry.Repeat.Get(s), defaults.Repeat),
				JUnit: file.All(s, entry.JUnit), Artifacts: file.All(s, entry.Artifacts),
				MaxSkipped: entry.MaxSkipped.Get(s), UsesDevice: entry.UsesDevice.Get(s),
			}
			p.Script, _ = entry.Run.Script.Fill(s)
			p.Argv = fillAll(s, entry.Run.Argv)
			if abi := entry.ABI; abi != nil {
				p.ABI = &ABI{abi.Struct.Get(s), [2]string(file.All(s, abi.Between))}
			}
			list = append(list, p)
		}
	}
	return list
}

func fillAll(s *file.Scope, texts []*file.Text) (filled []string) {
	for _, t := range texts {
		text, _ := t.Fill(s)
		filled = append(filled, text)
	}
	return filled
}
