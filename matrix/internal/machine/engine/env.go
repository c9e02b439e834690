package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// Environ returns the cell's variables as sorted NAME=VALUE pairs, and the
// names to remove. What the user wrote wins over what passthrough asks for,
// since it is what the cell is labelled with.
func (s Spec) Environ() (set, unset []string) {
	env := matrix.Env{}
	for name, value := range s.Access.Env {
		env[name] = &value
	}
	maps.Copy(env, s.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] == nil {
			unset = append(unset, name)
		} else {
			set = append(set, name+"="+*env[name])
		}
	}
	return set, unset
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
