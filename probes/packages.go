package probes

import (
	"github.com/gpumatrix/gpumatrix/probes/internal/installed"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
	"github.com/gpumatrix/gpumatrix/results"
)

// Packages lists the software that is installed on this machine, by manager and
// name. Variables such as PATH say where conda's and Python's environments are.
// If those hold different versions of a package, its Version has them all, as in
// "2.1, 1.24", with the active one first.
func Packages(getenv func(name string) string) []results.Package {
	return storedPackages(installed.List(getenv))
}

func storedPackages(listed []wire.Package) []results.Package {
	packages := make([]results.Package, len(listed))
	for i, p := range listed {
		packages[i] = results.Package(p)
	}
	return packages
}
