package repro

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// Matrix writes a commented matrix.yaml: the reporter's environment, and cells
// that differ from it in one thing each.
//
// Of the report's text only model names, versions, image references and the
// plain values of GPU variables take effect. It has no command and no mount: the
// reporter's packages and command are comments.
func (r *Report) Matrix() string { return newDraft(r, false).write() }

// MatrixWithSoftware is like Matrix, but its cells install the reporter's
// packages and run their command, as the probe "reported". They still get no
// mount, no secret and no added privilege.
func (r *Report) MatrixWithSoftware() string { return newDraft(r, true).write() }

// A setting is an axis and its value, in YAML and with a space or a line break before it.
type setting struct{ name, value string }

// A draft is a matrix being written.
type draft struct {
	strings.Builder
	report    *Report
	stack     stack
	device    matrix.Device
	variables variables
	// image is the reporter's own, if it can be used.
	image string
	// program is the reporter's software, and runsProgram says whether the cells get it.
	program     program
	runsProgram bool
	// recipes holds the text of each recipe that a block has named.
	recipes map[string]string
}

func newDraft(r *Report, withSoftware bool) *draft {
	d := &draft{report: r, image: usableImage(r.Facts.Image), recipes: map[string]string{}}
	d.stack, d.variables = stackFor(r, r.mainBackend()), variablesOf(r, withSoftware)
	if d.device = matrix.GPU; r.device == matrix.CPU && (withSoftware || r.captured) {
		d.device = matrix.CPU
		if d.stack.backend == "opencl" {
			d.stack.apt, d.stack.needsApt = []string{"ocl-icd-libopencl1", "pocl-opencl-icd"}, true
			d.stack = d.stack.on(r.Facts.OS)
		}
	}
	d.program = programOf(r, d.stack, d.image != "")
	d.runsProgram = withSoftware && !d.program.isEmpty()
	return d
}

func (d *draft) write() string {
	d.writeHeader()
	theirs := machineOf(d.report)
	if len(theirs) > 0 {
		d.softwareBlocks("The reporter's environment", theirs, true)
	}
	for _, other := range otherMachines(d.report, theirs, d.stack) {
		d.block(other.comment, other.settings, d.software(), d.variables.asReported(true))
	}
	// An override is meant for one GPU, and can hang another.
	d.softwareBlocks(d.describeImage()+" on any "+strings.ToUpper(string(d.device))+" of yours", nil, len(theirs) == 0)
	if d.runsProgram {
		d.writeProgram()
	}
	if len(d.recipes) > 0 {
		d.WriteString("\nimages:\n")
		for _, name := range slices.Sorted(maps.Keys(d.recipes)) {
			fmt.Fprintf(d, "  %s:\n%s", name, indent(d.recipes[name], "    "))
		}
	}
	if !d.runsProgram {
		d.writeProgramAsComments()
	}
	return d.String()
}

func (d *draft) describeImage() string {
	switch {
	case d.runsProgram:
		return "Their software"
	case d.image != "":
		return "Their image"
	}
	return "A stock image, without their software,"
}

// softwareBlocks writes the reporter's software on one machine, and then each change to it.
func (d *draft) softwareBlocks(comment string, machine []setting, override bool) {
	d.block(comment+d.variables.describe(override)+".", machine, d.software(), d.variables.variants(override))
	variables := d.variables.asReported(override)
	for _, change := range slices.Concat(d.otherToolkits(), d.otherImages(), d.otherBackends()) {
		d.block(change.comment, machine, change.settings, variables)
	}
	for _, a := range d.program.axes {
		if d.runsProgram && len(a.others) > 0 {
			d.block(a.comment, machine, d.software(), []setting{{a.name, list(a.others)}}, variables)
		}
	}
}

// A change is the settings in which a block differs from the reporter's cell.
type change struct {
	comment  string
	settings []setting
}

func (d *draft) block(comment string, groups ...[]setting) {
	settings := slices.Concat(groups...)
	if d.runsProgram {
		settings = d.program.onto(settings)
	}
	fmt.Fprintf(d, "\n  # %s\n", comment)
	lead := "  - "
	for _, s := range settings {
		fmt.Fprintf(d, "%s%s:%s\n", lead, s.name, s.value)
		lead = "    "
	}
}

// software returns the settings of the reporter's image. It leaves the toolkit
// of their own image unchecked, since a wheel may hold it where it cannot be read back.
func (d *draft) software() []setting {
	if d.image != "" {
		return []setting{{"image", quoted(d.image)}}
	}
	return d.stock(d.stack, d.stack.base(d.stack.toolkit))
}

// stock returns the settings of a stack's image on one system.
func (d *draft) stock(s stack, on base) []setting {
	switch {
	case s.toolkit != "":
		return s.settings([]string{s.toolkit}, on)[0]
	case len(s.apt) == 0 && (!d.runsProgram || len(d.program.apt) == 0):
		return []setting{{"image", " " + s.image("", on)}}
	}
	name := s.backend + "-" + strings.NewReplacer(":", "-", "/", "-").Replace(on.name)
	d.recipes[name] = d.systemRecipe(s, on)
	return []setting{{"image", " " + name}}
}

func (d *draft) otherToolkits() []change {
	var changes []change
	s := d.stack
	comment, versions, on := "The toolkits next to theirs.", s.around, s.base(s.around...)
	// Their own toolkit is run again if its neighbours need another base image.
	if d.image == "" && on == s.base(s.toolkit) {
		versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return v == s.toolkit })
	} else {
		comment += " All are on " + on.os + "."
	}
	if d.runsProgram && slices.ContainsFunc(d.program.axes, func(a axis) bool { return a.isToolkit }) {
		// The toolkit's wheels have another name in each major release.
		versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return majorOf(v) != majorOf(s.toolkit) })
	}
	for _, settings := range s.settings(versions, on) {
		changes = append(changes, change{comment, d.program.withToolkit(settings, d.runsProgram)})
	}
	for _, toolkit := range s.further {
		settings := s.settings([]string{toolkit.version}, s.base(toolkit.version))[0]
		changes = append(changes, change{toolkit.reason, d.program.withToolkit(settings, d.runsProgram)})
	}
	return changes
}

func (d *draft) otherImages() []change {
	var changes []change
	for _, image := range d.report.otherImages() {
		changes = append(changes, change{"Another image that the report names.", []setting{{"image", quoted(image)}}})
	}
	s := d.stack
	own := s.base(s.toolkit)
	for _, os := range d.report.others("os") {
		other := s.on(os)
		if on := other.base(s.toolkit); on.is(os) && (on != own || d.image != "") {
			changes = append(changes, change{"Another system that the report names or calls for.", d.stock(other, on)})
		}
	}
	if s.backend == "vulkan" {
		// The image brings Mesa, so another release of the system is another driver.
		other := s.on("debian 13")
		if own == other.base() && d.image == "" {
			other = s.on("debian 12")
		}
		changes = append(changes, change{"Another release of the loader and of Mesa.", d.stock(other, other.base())})
	}
	return changes
}

func (d *draft) otherBackends() []change {
	var changes []change
	for _, backend := range d.report.otherBackends() {
		c := change{comment: "Another back end that the report names.", settings: []setting{{"backend", " " + backend}}}
		switch other := stackFor(d.report, backend); {
		case d.image != "":
			c.settings = append(c.settings, d.software()...)
		case backend == "sycl" && d.report.vendor() != "intel":
			c.comment += " No stock image has a SYCL compiler for this GPU: build one under this name."
			c.settings = append(c.settings, setting{"image", " localhost/sycl"})
		default:
			c.settings = append(c.settings, d.stock(other, other.base(other.toolkit))...)
		}
		changes = append(changes, c)
	}
	return changes
}

// quoted is safe only for text that was checked to hold no quote or backslash.
func quoted(text string) string { return ` "` + text + `"` }

// list writes values as quoted does, and more than one as a list.
func list(values []string) string {
	if len(values) == 1 {
		return quoted(values[0])
	}
	return ` ["` + strings.Join(values, `", "`) + `"]`
}

// indent puts a margin before each line, and ends the last one.
func indent(text, margin string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		b.WriteString(strings.TrimRight(margin+line, " ") + "\n")
	}
	return b.String()
}

// isReference leaves out a bare name and a path. The reporter made such an image,
// and here it could mean some local image or file or, as "host", this machine.
var isReference = matches(`^[a-z\d][\w.-]*[/:][\w.:/@-]+$`)

// usableImage returns the image if a matrix may name it, and else "".
func usableImage(image string) string {
	if !isReference(image) {
		return ""
	}
	if _, err := matrix.Parse([]byte("version: 1\nmatrix:\n  image:"+quoted(image)), "repro.yaml", matrix.Options{}); err != nil {
		return ""
	}
	return image
}
