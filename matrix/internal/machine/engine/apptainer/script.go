package apptainer

import (
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/shell"
)

// Script writes the "apptainer exec" that starts a cell as Start does.
func Script(s *shell.Script, spec engine.Spec) error {
	s.Line(`mkdir "$work/scratch" "$work/tmp"`)
	c := shell.CleanEnv(inherited)
	set, _ := spec.Environ()
	for _, variable := range set {
		c = append(c, shell.Quote("APPTAINERENV_"+variable))
	}
	c = append(c, "apptainer "+shell.Quote(options(spec)...), `--writable-tmpfs --workdir "$work/tmp"`, `--bind "$work/scratch":`+engine.ScratchDir)
	c.Option("--bind", spec.Access.Devices...)
	s.Mounts(&c, "--bind", spec.Mounts)
	s.Run(append(c, "-- "+shell.Quote(spec.Image)+" "+shell.Replay))
	return nil
}
