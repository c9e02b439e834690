package repro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
)

// writeHeader says where the matrix departs from the report, and writes the
// settings that all cells share.
func (d *draft) writeHeader() {
	r := d.report
	note := func(format string, args ...any) { fmt.Fprintf(d, "# "+format+"\n", args...) }
	note("Made from a bug report. Read it before you run it.")
	if d.runsProgram {
		note("A run installs the reporter's packages and executes their command, in containers that may have your GPU.")
		if len(d.program.install[reader.Conda])+len(d.program.apt) > 0 {
			note("Packages under conda, or beside bootstrap, are installed on this machine first, and their install scripts run here.")
		}
	}
	if all, taken := len(r.Software.Packages), len(d.program.packages); d.runsProgram && taken < all {
		note("It installs %d of their %d packages: those that matter to a GPU or to the failure, and that a recipe can get.", taken, all)
	}
	if r.Software.Command != "" && d.program.command == "" {
		note("Their command is left out, because a matrix would read a template in it.")
	}
	if d.image != "" || len(r.otherImages()) > 0 {
		note("The image is the reporter's choice: a run executes its libraries, with your GPU.")
	}
	if d.image == "" && r.Facts.Image != "" {
		note("Their image is not one that can be pulled, so a stock image stands in.")
	}
	switch _, reported, _ := strings.Cut(r.Facts.Toolkit, " "); {
	case d.stack.toolkit == reported, d.stack.toolkit == "":
	case reported == "":
		note("The report does not say which toolkit fails, so %s stands in for theirs.", d.stack.toolkit)
	default:
		note("No stock image has the toolkit %s, so %s stands in for it.", reported, d.stack.toolkit)
	}
	if on := d.stack.base(d.stack.toolkit); d.image == "" && r.Facts.OS != "" && r.Facts.Platform != "windows" && !on.is(r.Facts.OS) {
		note("No stock image of this stack is known on %s, so one on %s stands in.", r.Facts.OS, on.os)
	}
	if r.Facts.Platform == "windows" {
		note("They ran on Windows itself. WSL, which shares its driver, is the nearest that a container gets.")
	}
	if left := slices.Concat(d.variables.leftOut, r.Withheld); len(left) > 0 {
		note("They also set %s.", strings.Join(left, ", "))
		note("Only variables that are known to be harmless, with plain values, are copied.")
	}
	d.WriteString("version: 2\nname: repro\n\n")
	if !d.runsProgram || !r.skipsInit || d.program.command == "" {
		d.WriteString("backend: " + d.stack.backend + "\n")
	} else {
		d.WriteString("backend: none # An init that fails would keep their command from running.\n")
		if d.device == matrix.GPU {
			d.WriteString("gpu:" + quoted(cmp.Or(anyGPU[r.vendor()], "*")) + "\n")
		}
	}
	if d.device == matrix.CPU {
		d.WriteString("device: cpu\n")
	}
	if d.runsProgram {
		d.WriteString("image: " + programRecipe + "\n")
	}
	d.WriteString("optional: true # A cell that none of your hosts can match does not fail the run.\n\nmatrix:")
}

var anyGPU = map[string]string{names.NVIDIA: "sm_*", names.AMD: "gfx*", names.Intel: "intel*"}

const (
	ownProgram = `# mounts: [".:/src:copy"]
# workdir: /src
# probes: [toolkit, copy, stream, gc, kernel, {name: reported, run: ./reproduce.sh}]
`
	// runtimeAxis takes a runtime's name, its versions, a base image and its conda package.
	runtimeAxis = `#   - %[1]s: [%[2]s]
#     image: with-%[1]s
# images:
#   with-%[1]s: {from: "%[3]s", conda: ["%[4]s=${{ matrix.%[1]s }}"]}
`
)

// writeProgramAsComments shows what MatrixWithSoftware would add. The built-in
// probes use none of it, so without the program its axes would make equal cells.
func (d *draft) writeProgramAsComments() {
	var lines []string
	for _, p := range d.program.packages {
		lines = append(lines, p.Manager+": "+spec(p))
	}
	for _, a := range d.program.axes {
		if len(a.others) > 0 {
			lines = append(lines, "axis "+a.name+":"+list(append([]string{a.theirs}, a.others...)))
		}
	}
	if command := d.report.Software.Command; d.program.command != "" {
		lines = append(lines, "command:\n"+indent(command, "  "))
	}
	if len(lines) > 0 {
		d.WriteString("\n# Their software is not installed or run. If you trust it, give repro --with-software.\n#\n")
		d.WriteString(indent(strings.Join(lines, "\n"), "#   "))
	}
	d.WriteString("\n# The built-in probes run. To run the failing program too, describe it yourself:\n#\n")
	name, release, _ := strings.Cut(d.report.Runtime, " ")
	if runtimes[name] != "" && name != "python" && len(d.recipes) == 0 {
		image := d.image
		if image == "" {
			image = strings.Replace(d.stack.image(d.stack.toolkit, d.stack.base(d.stack.toolkit)), toolkitAxis, d.stack.toolkit, 1)
		}
		fmt.Fprintf(d, runtimeAxis, name, release, image, runtimes[name])
	}
	d.WriteString(ownProgram)
}
