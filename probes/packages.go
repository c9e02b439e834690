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

// Packages lists the software that is installed in the cell, as the function
// Packages does. It follows the variables that the steps so far have exported.
func (s *Session) Packages() ([]results.Package, error) {
	reply, err := s.ask(wire.Request{Packages: true})
	return storedPackages(reply.Packages), err
}

func storedPackages(listed []wire.Package) []results.Package {
	packages := make([]results.Package, len(listed))
	for i, p := range listed {
		packages[i] = results.Package(p)
	}
	return packages
}
