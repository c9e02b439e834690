package matrix

import (
	"crypto/sha256"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

// claimLike maps each name of an own axis that readers of a support table take
// for a property of the machine or its system, to what would really choose it.
var claimLike = map[string]string{
	"arch": chooseMachine, "architecture": chooseMachine, "cpu_arch": chooseMachine, "machine": chooseMachine,
	"gpu_arch": "gpu", "gpu_model": "gpu", "vendor": "backend", "driver_version": "driver",
	"os": "image", "distro": "image", "libc": "image",
}

const chooseMachine = "cpu_arch (in version 2), gpu or host"

// claimChecks warns of an own axis that reads as a claim and selects nothing: two
// cells that differ in it get the same image on the same kind of machine.
func claimChecks(f *file.File) (checks []file.Check) {
	for _, name := range f.Axes {
		if claimLike[name] == "" || f.Known.Find(name) != nil {
			continue
		}
		labels := map[[sha256.Size]byte]results.Value{}
		checks = append(checks, func(s *file.Scope) {
			label, _ := s.Lookup(name)
			if label.Null || s.Row.Find(name) == nil {
				return
			}
			place := environmentOf(s)
			if other, ok := labels[place]; !ok {
				labels[place] = label
			} else if !other.Equal(label) {
				s.Warn(f.Written.Find(name).Key, "%s is an axis of your own and selects nothing: %v and %v would run in the same environment, "+
					"yet reports would list each as tested; choose with %s, or rename the axis", name, other, label, claimLike[name])
			}
		})
	}
	return checks
}

// environmentOf returns a digest of all that chooses a cell's image and machine.
func environmentOf(s *file.Scope) [sha256.Size]byte {
	var key []byte
	for _, name := range []string{"image", "backend", "device", "toolkit", "driver", "platform", "gpu", "host", "cpu_arch"} {
		if s.Known.Find(name) != nil {
			key = file.EncodeValue(key, s.InForce(name))
		}
	}
	// The axes that the recipe looks at stand for the recipe.
	alone := s.Scope(s.Report, s.Row)
	imageRecipe(alone)
	for _, name := range alone.Consulted {
		key = file.EncodeValue(key, s.InForce(name))
	}
	s.Steps += alone.Steps
	return sha256.Sum256(key)
}
