package repro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// Matrix writes a commented matrix.yaml: the reporter's environment, and cells
// that differ from it in one thing each.
//
// Of the report's text only model names, versions, an image reference and the
// plain values of GPU variables get in. It has no command and no mount.
func (r *Report) Matrix() string {
	f := r.Facts
	d := &draft{stack: stackFor(f), variables: variablesOf(f), image: usableImage(f.Image)}
	d.writeHeader(r)
	theirs := machineOf(f)
	if len(theirs) > 0 {
		d.block("The reporter's environment"+d.variables.describe(true)+".", theirs, d.software(), d.variables.variants(true))
		d.toolkits("The same machine with the toolkits next to theirs.", theirs, true)
	}
	if other := otherPlatform(theirs); other != nil {
		d.block("The other platform.", other, d.software(), d.variables.asReported(true))
	}
	// An override is meant for one GPU, and can hang another.
	override := len(theirs) == 0
	d.block("Their software on any GPU of yours"+d.variables.describe(override)+".", nil, d.software(), d.variables.variants(override))
	d.toolkits("The toolkits next to theirs on any GPU of yours.", nil, override)
	d.writeFooter(r.Runtime)
	return d.String()
}

const (
	program = `# mounts: [".:/src:copy"]
# workdir: /src
# probes: [toolkit, copy, stream, gc, kernel, {name: reported, run: ./reproduce.sh}]
`
	// runtimeAxis takes a runtime's name, its version and a base image.
	runtimeAxis = `#   - %[1]s: [%[2]s] # Theirs. Add the releases to compare.
#     image: with-%[1]s
# images:
#   with-%[1]s: {from: "%[3]s", conda: ["%[1]s=${{ matrix.%[1]s }}"]}
`
)

// writeFooter offers the language runtime as an axis, but in a comment: the
// built-in probes do not use it, so until there is a program its cells would
// all be the same.
func (d *draft) writeFooter(runtime string) {
	d.WriteString("\n# The built-in probes run. To run the failing program too, describe it yourself:\n#\n")
	if name, release, ok := strings.Cut(runtime, " "); ok {
		stock := d.stack.image(d.stack.toolkit, d.stack.base(d.stack.toolkit))
		fmt.Fprintf(d, runtimeAxis, name, release, cmp.Or(d.image, strings.Replace(stock, toolkitAxis, d.stack.toolkit, 1)))
	}
	d.WriteString(program)
}

// A setting is an axis and its value, in YAML.
type setting struct{ name, value string }

// A draft is a matrix being written.
type draft struct {
	strings.Builder
	stack     stack
	variables variables
	// image is the reporter's own, if it can be used.
	image string
}

func (d *draft) writeHeader(r *Report) {
	d.WriteString("# Made from a bug report. Read it before you run it.\n")
	if d.image != "" {
		d.WriteString("# The image is the reporter's choice: a run executes its libraries, with your GPU.\n")
	} else if r.Facts.Image != "" {
		d.WriteString("# Their image is not one that can be pulled, so a stock image stands in.\n")
	}
	switch _, reported, _ := strings.Cut(r.Facts.Toolkit, " "); {
	case d.stack.toolkit == reported:
	case reported == "":
		fmt.Fprintf(d, "# The report names no toolkit, so %s stands in for theirs.\n", d.stack.toolkit)
	default:
		fmt.Fprintf(d, "# No stock image has the toolkit %s, so %s stands in for it.\n", reported, d.stack.toolkit)
	}
	if on := d.stack.base(d.stack.toolkit); d.image == "" && r.Facts.OS != "" && r.Facts.Platform != "windows" && !on.is(r.Facts.OS) {
		fmt.Fprintf(d, "# No stock image of this stack is known on %s, so one on %s stands in.\n", r.Facts.OS, on.os)
	}
	if r.Facts.Platform == "windows" {
		d.WriteString("# They ran on Windows itself. WSL, which shares its driver, is the nearest that a container gets.\n")
	}
	if left := slices.Concat(d.variables.leftOut, r.Withheld); len(left) > 0 {
		fmt.Fprintf(d, "# They also set %s.\n# Only GPU variables with plain values are copied.\n", strings.Join(left, ", "))
	}
	fmt.Fprintf(d, "version: 1\nname: repro\n\nbackend: %s\n", d.stack.backend)
	d.WriteString("optional: true # A cell that none of your hosts can match does not spoil the run.\n\nmatrix:")
}

func (d *draft) block(comment string, groups ...[]setting) {
	fmt.Fprintf(d, "\n  # %s\n", comment)
	lead := "  - "
	for _, s := range slices.Concat(groups...) {
		fmt.Fprintf(d, "%s%s:%s\n", lead, s.name, s.value)
		lead = "    "
	}
}

// software leaves the toolkit of the reporter's image unchecked: a wheel may
// hold it where it cannot be read back.
func (d *draft) software() []setting {
	if d.image != "" {
		return []setting{{"image", quoted(d.image)}}
	}
	return d.stack.own()
}

func (d *draft) toolkits(comment string, machine []setting, override bool) {
	versions := d.stack.around
	// Their own toolkit is run again if its neighbours need another base image.
	on := d.stack.base(versions...)
	if d.image == "" && on == d.stack.base(d.stack.toolkit) {
		versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return v == d.stack.toolkit })
	} else {
		comment += " All are on " + on.os + "."
	}
	for _, software := range d.stack.settings(versions, on) {
		d.block(comment, machine, software, d.variables.asReported(override))
	}
}

// quoted is safe only for text that was checked to hold no quote or backslash.
func quoted(text string) string { return ` "` + text + `"` }

// usableImage refuses what a matrix would, and a bare name. That was built by
// the reporter, and here could mean some local image or, as "host", this machine.
func usableImage(image string) string {
	_, err := matrix.Parse([]byte("version: 1\nmatrix:\n  image:"+quoted(image)), "repro.yaml", matrix.Options{})
	if err != nil || !strings.ContainsAny(image, "/:") {
		return ""
	}
	return image
}

// machineOf returns the settings that select a host like the reporter's.
func machineOf(f Facts) []setting {
	var machine []setting
	switch {
	case f.Arch != "" && (f.GPU == "" || f.Vendor == "amd"):
		machine = append(machine, setting{"gpu", quoted(f.Arch)})
	case f.GPU != "":
		machine = append(machine, setting{"gpu", quoted(modelGlob(f.GPU))})
	}
	// Other vendors' "driver" is user space, and comes with the image.
	if f.Vendor == "nvidia" && f.Driver != "" {
		machine = append(machine, setting{"driver", " " + inventory.NVIDIANumber(f.Driver)})
	}
	switch f.Platform {
	case "linux":
		machine = append(machine, setting{"platform", " linux"})
	case "wsl", "windows":
		machine = append(machine, setting{"platform", " wsl"})
	}
	return machine
}

// modelGlob matches the names that hosts give a model. A short name must end
// theirs, or the L4 would be an L40S, and the A10 an A100.
func modelGlob(model string) string {
	glob := "*" + strings.Replace(model, "hd ", "hd *", 1) // UHD Graphics 770
	if len(model) > len("a10") {
		glob += "*"
	}
	return glob
}

// otherPlatform keeps only the driver's branch, since Linux and Windows
// number their releases differently. It is nil if the platform is unknown.
func otherPlatform(machine []setting) []setting {
	if !slices.ContainsFunc(machine, func(s setting) bool { return s.name == "platform" }) {
		return nil
	}
	other := slices.Clone(machine)
	for i, s := range other {
		switch s.name {
		case "platform":
			other[i].value = map[string]string{" linux": " wsl", " wsl": " linux"}[s.value]
		case "driver":
			// Windows' 546 and 551 are of the branches 545 and 550.
			v, _ := version.Parse(strings.TrimSpace(s.value))
			branch := v.Part(0) / 5 * 5
			other[i].value = quoted(fmt.Sprintf(">=%d <%d", branch, branch+5))
		}
	}
	return other
}
