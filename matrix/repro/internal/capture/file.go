// Package capture runs a failing command on the reporter's machine, and records
// it with its surroundings in one file that is fit to attach to a public issue.
package capture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/results"
)

// Format is the version of File. Fields may be added without raising it.
const Format = 1

// A File is one capture.
type File struct {
	// Format comes first, and its name is how a capture is told from pasted text.
	Format int `json:"gpumatrix_capture"`
	// Command is a line for a shell.
	Command string  `json:"command"`
	Script  *Script `json:"script,omitempty"`
	// Ended is how the command ended. Its Output holds the start and the end of what it printed.
	Ended results.Check `json:"ended"`
	// Libraries holds the GPU libraries that the command loaded.
	Libraries []string `json:"libraries"`
	// OpenedDevice is set if the command was seen to open a GPU.
	OpenedDevice bool          `json:"opened_device,omitempty"`
	Init         results.Check `json:"init"`
	// Facts is what init and the kernel's files say of the machine.
	Facts results.Facts `json:"facts"`
	// Vendor is that of the GPU, and is empty if the machine shows none.
	Vendor string `json:"vendor,omitempty"`
	// Image is what the reporter says that their container was started from.
	Image string `json:"image,omitempty"`
	// Runtime is such as "python 3.12.4", if the command starts one.
	Runtime string            `json:"runtime,omitempty"`
	Env     map[string]string `json:"env"`
	// Notes says what could not be recorded, and why.
	Notes []string `json:"notes,omitempty"`
	// Owner is the system's package that holds the command's program.
	Owner    string            `json:"owner,omitempty"`
	Packages []results.Package `json:"packages"`
	// Involved names the packages that the command or its traceback refers to.
	// They are picked out before the paths that show them are removed.
	Involved []string `json:"involved,omitempty"`
}

// A Script is the source file that the command runs.
type Script struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

var packageEntry = lazy.Regexp(`\{\n +("manager": .*)\n +("name": .*)\n +("version": .*)\n +\}`)

// JSON returns the file with a line for each package, so that a person can read it through.
func (f *File) JSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(f)
	return packageEntry().ReplaceAll(text.Bytes(), []byte("{$1 $2 $3}")), err
}

// Summary tells the reporter what the file holds.
func (f *File) Summary() string {
	var b strings.Builder
	row := func(name string, values ...string) {
		for _, value := range slices.DeleteFunc(values, func(v string) bool { return v == "" }) {
			fmt.Fprintf(&b, "  %-10s %s\n", name, value)
			name = ""
		}
	}
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), ", ")
	}
	row("command", f.Command)
	if f.Script != nil {
		row("script", "the text of "+f.Script.Name)
	}
	row("ended", join(string(f.Ended.Status), f.Ended.Reason, f.Ended.Cause))
	row("output", fmt.Sprintf("%d bytes", len(f.Ended.Output)))
	row("libraries", slices.Clone(f.Libraries)...)
	row("system", join(f.Facts.OS, f.Facts.Kernel, f.Facts.Platform, f.Image, f.Runtime))
	row("device", join(f.Facts.GPU, f.Facts.Arch))
	row("driver", f.Facts.Driver)
	row("toolkit", f.Facts.Toolkit)
	row("init", join(string(f.Init.Status), f.Init.Reason))
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		variables = append(variables, name+"="+f.Env[name])
	}
	row("variables", variables...)
	row("packages", fmt.Sprintf("the names and versions of %d", len(f.Packages)))
	row("note", slices.Clone(f.Notes)...)
	return b.String()
}
