package run

import (
	"context"
	"fmt"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// Script returns a shell script that repeats a cell of a saved run without
// gpumatrix. After the cell's setup and init it runs the checks of one probe or
// group, or all of them if probe is empty.
func Script(ctx context.Context, cell results.Cell, probe string) (string, error) {
	if cell.Launch == nil {
		return "", fmt.Errorf("the run does not say how cell %s was started: it never was, or the run is redacted", cell.ID)
	}
	var names []string
	found := false
	for _, check := range cell.Checks {
		chosen := !check.Predicted && (probe == "" || results.Covers(probe, check.Probe))
		found = found || chosen
		if check.Probe == results.InitProbe || chosen && check.Probe != results.SetupProbe && check.Probe != results.ImageCheck {
			names = append(names, check.Probe)
		}
	}
	if !found {
		return "", fmt.Errorf("cell %s has no check %q", cell.ID, probe)
	}
	programs, err := probes.Build(ctx, cell.Launch.Arch)
	if err != nil {
		return "", err
	}
	return connect.Script(cell, names, programs)
}
