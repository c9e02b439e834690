package repro

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results"
)

// A program is what a matrix makes of the reporter's software.
type program struct {
	// packages are those that are worth installing, at the reporter's versions.
	packages []results.Package
	// install holds each manager's list, with templates for the versions that vary.
	install map[string][]string
	apt     []results.Package
	// command may hold templates of ours, and none of the reporter's.
	command string
	axes    []axis
}

// An axis is one thing about the software that the matrix varies.
type axis struct {
	name, theirs string
	others       []string
	comment      string
	// isToolkit marks a package of the toolkit, whose version goes with the cell's.
	isToolkit bool
}

func (a axis) template() string { return "${{ matrix." + a.name + " }}" }

// runtimes maps each language runtime to its package in conda-forge.
var runtimes = map[string]string{"python": "python", "julia": "julia", "bun": "bun", "node": "nodejs", "cargo": "rust"}

func programOf(r *Report, s stack, ownImage bool) program {
	p := program{packages: worthInstalling(r, ownImage), install: map[string][]string{}}
	// A template could fetch a variable, and so a secret, from whoever runs the matrix.
	if !template.In(r.Software.Command) {
		p.command = r.Software.Command
	}
	p.addRuntime(r, ownImage)
	p.addPackages(r, s)
	p.addOptions(r)
	return p
}

// isEmpty reports whether there is nothing to install or to run.
func (p *program) isEmpty() bool { return p.command == "" && len(p.packages) == 0 }

// onto adds the reporter's value of each axis that a block does not set. The
// block's image becomes the base of the program's recipe.
func (p *program) onto(block []setting) []setting {
	for i := range block {
		if block[i].name == "image" {
			block[i].name = "base"
		}
	}
	for _, a := range p.axes {
		if s := (setting{a.name, quoted(a.theirs)}); !slices.ContainsFunc(block, s.hasNameOf) {
			block = append(block, s)
		}
	}
	return block
}

// withToolkit moves the toolkit's own packages to a block's toolkit, because a
// program uses those and not the image's.
func (p *program) withToolkit(block []setting, installed bool) []setting {
	for _, a := range p.axes {
		if a.isToolkit && installed {
			block = append(block, setting{a.name, quoted(toolkitAxis + ".*")})
		}
	}
	return block
}

// runtimeOf returns the language runtime that the command or the packages need, or "".
func (p *program) runtimeOf(r *Report) string {
	first, _, _ := strings.Cut(reader.WithoutFile(p.command), " ")
	stated, _, _ := strings.Cut(r.Runtime, " ")
	switch name := strings.TrimRight(path.Base(first), "0123456789."); {
	case runtimes[name] != "":
		return name
	case stated != "python" && runtimes[stated] != "":
		return stated
	case p.uses(reader.Julia):
		return "julia"
	case p.uses(reader.NPM):
		return "node"
	case p.uses(reader.Pip), name == "pytest", name == "torchrun":
		return "python"
	}
	return ""
}

func (p *program) uses(manager string) bool {
	return slices.ContainsFunc(p.packages, func(pkg results.Package) bool { return pkg.Manager == manager })
}

func (p *program) addRuntime(r *Report, ownImage bool) {
	name := p.runtimeOf(r)
	a := axis{name: name, comment: "Other releases of the runtime."}
	for _, value := range append([]string{r.Runtime}, r.others("runtime")...) {
		if release, ok := strings.CutPrefix(value, name+" "); ok {
			if name == "python" {
				release = series(release) // Its patch releases hardly matter, and conda-forge lacks many.
			}
			a.others = append(a.others, release)
		}
	}
	if len(a.others) > 0 {
		a.theirs, a.others = a.others[0], slices.DeleteFunc(slices.Clone(a.others), func(v string) bool { return v == a.others[0] })
	}
	if len(a.others) == 0 && a.theirs != "" && (name == "julia" || name == "bun") {
		a.others = slices.DeleteFunc([]string{reader.SeriesBefore(a.theirs), seriesAfter(a.theirs)}, func(v string) bool { return !strings.Contains(v, ".") })
	}
	fromSystem := !p.uses(reader.Pip) && slices.ContainsFunc(p.packages, func(pkg results.Package) bool { return strings.HasPrefix(pkg.Name, "python3") })
	conda := runtimes[name]
	switch {
	case name == "":
		return
	case len(a.others) > 0:
		p.axes, conda = append(p.axes, a), conda+"="+a.template()
	case ownImage && !p.uses(reader.Conda), name == "python" && fromSystem:
		return
	case a.theirs != "":
		conda += "=" + a.theirs
	case name == "python":
		conda += "=3.12" // Most wheels exist for it.
	}
	p.install[reader.Conda] = append(p.install[reader.Conda], conda)
	if name == "python" && p.uses(reader.Pip) {
		p.install[reader.Conda] = append(p.install[reader.Conda], "pip")
	}
}

// series cuts a version to two numbers.
func series(v string) string {
	parts := strings.SplitN(v, ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

func seriesAfter(text string) string {
	v, _ := version.Parse(text)
	return dotted(v.Part(0), v.Part(1)+1)
}

var (
	cargoFeatures = lazy.Regexp(`^cargo .*?(?:--features[ =]|-F ?)("[\w ,/-]+"|[\w,/-]+)`)
	juliaStart    = lazy.Regexp(`^julia(?: +--check-bounds=(yes|no|auto))?`)
)

// addOptions makes axes of the options that often decide: a Cargo feature, and
// Julia's bounds checks, which its tests turn on and other runs leave off.
func (p *program) addOptions(r *Report) {
	line := reader.WithoutFile(p.command)
	files := strings.TrimSuffix(p.command, line)
	if m := cargoFeatures().FindStringSubmatchIndex(line); m != nil {
		features := strings.Join(strings.Fields(strings.Trim(line[m[2]:m[3]], `"`)), ",")
		a := axis{name: "feature", theirs: features, others: []string{""}, comment: "Without their Cargo features."}
		p.axes, p.command = append(p.axes, a), files+line[:m[2]]+`"`+a.template()+`"`+line[m[3]:]
	}
	if m := juliaStart().FindStringSubmatch(line); m != nil && (m[1] != "" || r.Facts.Cause == "illegal-address" && !strings.Contains(line, "--check-bounds")) {
		a := axis{name: "bounds", theirs: cmp.Or(m[1], "auto"), others: []string{"yes"}, comment: "With the other setting of Julia's bounds checks."}
		if a.theirs == "yes" {
			a.others = []string{"auto"}
		}
		p.axes, p.command = append(p.axes, a), files+"julia --check-bounds="+a.template()+line[len(m[0]):]
	}
}
