package repro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// programRecipe names the image that holds the reporter's software.
const programRecipe = "theirs"

// systemRecipe returns a recipe for a distribution with a stack's packages, and
// with the reporter's if the cells get their software.
func (d *draft) systemRecipe(s stack, on base) string {
	packages := slices.Clone(s.apt)
	if d.runsProgram {
		packages = d.withTheirApt(packages, on)
	}
	// Bootstrapping needs neither a registry nor a network on the engine.
	if release, ok := strings.CutPrefix(on.name, "debian:"); ok && d.runsProgram && release != "latest" {
		return fmt.Sprintf("bootstrap: %q # Or, without mmdebstrap: from: %s\napt:%s\n", release, on.name, list(packages))
	}
	return fmt.Sprintf("from: %s\napt:%s\n", on.name, list(packages))
}

// withTheirApt pins the reporter's packages only on their own release, since no other has those versions.
func (d *draft) withTheirApt(packages []string, on base) []string {
	for _, p := range d.program.apt {
		if os := d.report.Facts.OS; !on.is(os) || !strings.ContainsAny(os, "0123456789") {
			p.Version = ""
		}
		packages = append(slices.DeleteFunc(packages, func(name string) bool { return name == p.Name }), spec(p))
	}
	return packages
}

// wheelVariant is the end of a version that only PyTorch's own index has.
var wheelVariant = lazy.Regexp(`^\d[\w.]*\+(cu\d+|rocm[\d.]+|xpu|cpu)$`)

// torchIndex returns the folder of PyTorch's own index that has the reporter's
// build, or "" if the usual index will do. That one has only builds for CUDA.
func (d *draft) torchIndex() string {
	i := slices.IndexFunc(d.program.packages, func(p results.Package) bool { return p.Manager == reader.Pip && p.Name == "torch" })
	if i < 0 {
		return ""
	}
	version, channel := d.program.packages[i].Version, ""
	if strings.Contains(version, ".dev") {
		channel = "nightly/"
	}
	switch m := wheelVariant().FindStringSubmatch(version); {
	case m != nil:
		return channel + m[1]
	case d.report.captured, d.report.Facts.Cause == "no-device": // The wrong build may be the bug.
	case d.report.vendor() == names.AMD && d.stack.toolkit != "":
		return channel + "rocm" + d.stack.toolkit
	case d.report.vendor() == names.Intel:
		return channel + "xpu"
	}
	return ""
}

// writeProgram writes the probes that run the reporter's software, and adds its recipe.
func (d *draft) writeProgram() {
	p := &d.program
	var recipe strings.Builder
	key := func(name string, values []string) {
		if len(values) > 0 {
			fmt.Fprintf(&recipe, "%s:\n%s", name, indent(`"`+strings.Join(values, "\"\n\"")+`"`, "  - "))
		}
	}
	recipe.WriteString("from: ${{ matrix.base }}\n")
	var env []string
	if index := d.torchIndex(); index != "" {
		env = append(env, "PIP_EXTRA_INDEX_URL:"+quoted("https://download.pytorch.org/whl/"+index))
	}
	// On a plain system, systemRecipe has installed these.
	if d.image != "" {
		key("apt", d.withTheirApt(nil, base{}))
	} else if d.stack.toolkit != "" {
		key("apt", d.withTheirApt(nil, d.stack.base(d.stack.toolkit)))
	}
	key("conda", p.install[reader.Conda])
	key("pip", p.install[reader.Pip])
	var steps []string
	if packages := p.install[reader.Julia]; len(packages) > 0 {
		env = append(env, "JULIA_DEPOT_PATH: /opt/julia-depot")
		steps = append(steps, "julia -e 'using Pkg; Pkg.REPLMode.pkgstr(ARGS[1])' 'add "+strings.Join(packages, " ")+"'")
	}
	if packages := p.install[reader.NPM]; len(packages) > 0 {
		installer := "npm install"
		if p.runtimeOf(d.report) == "bun" {
			installer = "bun add"
		}
		// A program in any folder finds /node_modules.
		steps = append(steps, "cd / && "+installer+" '"+strings.Join(packages, "' '")+"'")
	}
	if env != nil {
		recipe.WriteString("env: {" + strings.Join(env, ", ") + "}\n")
	}
	key("run", steps)
	d.recipes[programRecipe] = recipe.String()
	d.writeProbes()
}

func (d *draft) writeProbes() {
	if d.program.command != "" {
		d.WriteString("\nprobes:\n" + indent(d.report.failure.probe(d.program.command), "  "))
		// Without its Cargo features a program may rightly use no GPU.
		hasFeatures := slices.ContainsFunc(d.program.axes, func(a axis) bool { return a.name == "feature" })
		if d.report.usesDevice && !d.report.skipsInit && d.device == matrix.GPU && !hasFeatures && !reader.OnlyInspects(d.program.command) {
			d.WriteString("    uses_device: true # A run that falls back to the CPU shows nothing.\n")
		}
		return
	}
	builtin := []string{"toolkit", "copy", "stream", "gc", "kernel"}
	for _, pkg := range d.program.packages {
		if name := "framework/" + reader.Module(pkg.Name); probes.Expand(name) != nil && !slices.Contains(builtin, name) {
			builtin = append(builtin, name)
		}
	}
	d.WriteString("\n# The report has no command that can be run. Add the failing program as a probe.\n")
	d.WriteString("probes: [" + strings.Join(builtin, ", ") + "]\n")
}
