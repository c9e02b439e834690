package docker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/shell"
	"github.com/gpumatrix/gpumatrix/probes"
)

// Script writes the "docker run" or "podman run" that starts a cell as Start does.
func Script(s *shell.Script, spec engine.Spec) error {
	c := shell.Command{shell.Quote(spec.Engine) + " run --rm --interactive --no-healthcheck"}
	access := spec.Access
	if slices.Contains(access.NVIDIA, "all") {
		c.Option("--gpus", "driver=nvidia,count=all")
	} else if len(access.NVIDIA) > 0 {
		c.Option("--gpus", `driver=nvidia,"device=`+strings.Join(access.NVIDIA, ",")+`"`)
	}
	c.Option("--runtime", access.Runtime)
	c.Option("--device", slices.Concat(access.CDI, access.Devices)...)
	for _, group := range access.Groups {
		c.Option("--group-add", fmt.Sprint(group))
	}
	c.Option("--network", spec.Network)
	c.Option("--user", spec.User)
	c.Option("--workdir", spec.Workdir)
	if spec.Memory > 0 {
		c.Option("--memory", fmt.Sprint(spec.Memory))
		c.Option("--memory-swap", fmt.Sprint(spec.Memory))
	}
	if spec.Shm > 0 {
		c.Option("--shm-size", fmt.Sprint(spec.Shm))
	}
	settingOptions(&c, spec.ContainerSettings)
	set, _ := spec.Environ() // The agent removes the others.
	c.Option("--env", set...)
	c.Option("--tmpfs", engine.ScratchDir+":"+scratchOptions)
	s.Mounts(&c, "--volume", spec.Mounts)
	c.Option("--entrypoint", engine.AgentPath)
	s.Run(append(c, "-- "+shell.Quote(spec.Image, probes.ReplayCommand, engine.ScratchDir)))
	return nil
}
