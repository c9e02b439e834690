package capture

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// takeSoftware records what is installed around the command's program. If that
// is started by its path, its own environment comes before the active one.
func (f *File) takeSoftware(ctx context.Context, program string) {
	f.Packages = probes.Packages(func(name string) string {
		if name == "PATH" {
			return filepath.Dir(program) + string(filepath.ListSeparator) + os.Getenv(name)
		}
		return os.Getenv(name)
	})
	f.Owner = ownerOf(ctx, program)
	if name := filepath.Base(program); name == "pytest" || name == "torchrun" {
		program = filepath.Join(filepath.Dir(program), "python3")
	}
	f.Runtime = runtimeOf(ctx, program)
}

// ask returns what a helper program prints, or "" if it fails or is slow.
func ask(ctx context.Context, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	printed, _ := exec.CommandContext(ctx, program, args...).Output()
	return string(printed)
}

var (
	runtimeName = lazy.Regexp(`^(python|julia|bun|node)[\d.]*(?:\.exe)?$`)
	release     = lazy.Regexp(`\d+\.\d+\.\d+`)
)

func runtimeOf(ctx context.Context, program string) string {
	if m := runtimeName().FindStringSubmatch(filepath.Base(program)); m != nil {
		if version := release().FindString(ask(ctx, program, "--version")); version != "" {
			return m[1] + " " + version
		}
	}
	return ""
}

func ownerOf(ctx context.Context, program string) string {
	owner, _, _ := strings.Cut(ask(ctx, "dpkg-query", "--search", program), ":")
	if strings.ContainsAny(owner, " \n") {
		return "" // It is diverted, or in several packages.
	}
	return owner
}

// Installed returns the packages as a report's text would name them: each once,
// at the version in use, and under the manager that can install it.
func Installed(packages []results.Package) []results.Package {
	others := map[string]string{}
	list := make([]results.Package, len(packages))
	for i, p := range packages {
		// The versions of inactive environments follow a comma, and conda's build an equals sign.
		p.Version, _, _ = strings.Cut(strings.Split(p.Version, ",")[0], "=")
		if p.Manager == "dpkg" {
			p.Manager = reader.Apt
		}
		if list[i] = p; p.Manager == reader.Conda || p.Manager == reader.Apt && strings.HasPrefix(p.Name, "python3-") {
			others[reader.Module(p.Name)] = p.Version
		}
	}
	// pip also lists what conda and apt have put in its folders.
	return slices.DeleteFunc(list, func(p results.Package) bool {
		return p.Manager == reader.Pip && p.Version != "" && strings.Contains(others[reader.Module(p.Name)], p.Version)
	})
}
