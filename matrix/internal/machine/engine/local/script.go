package local

import (
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/shell"
	"github.com/gpumatrix/gpumatrix/probes"
)

// Script writes the command that starts a cell as Start does.
func Script(s *shell.Script, spec engine.Spec) error {
	s.Line(`mkdir "$work/scratch"`)
	s.Line("cd -- %s", shell.Quote(spec.Workdir))
	c := shell.CleanEnv(inherited)
	set, _ := spec.Environ()
	for _, variable := range set {
		c = append(c, shell.Quote(variable))
	}
	s.Run(append(c, `"$work/bin/`+probes.AgentFile+`" `+probes.ReplayCommand+` "$work/scratch"`))
	return nil
}
