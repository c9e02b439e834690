// Package repro turns a pasted bug report into facts, and the facts into a
// matrix that holds the reporter's environment and its neighbours.
//
// A report is a stranger's text. Nothing in it is run, secrets in it are hidden
// before a fact is taken, and what it does not state is left empty.
package repro

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/textfile"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// Facts is what a report states about the environment that fails.
type Facts struct {
	// Vendor is "nvidia", "amd" or "intel".
	Vendor string `json:"vendor,omitempty"`
	// GPU is the model in lower case and without brand names, such as "rtx 3080".
	GPU string `json:"gpu,omitempty"`
	// Arch is such as "sm_86" or "gfx1031", and never an overridden one.
	Arch string `json:"arch,omitempty"`
	// Platform is "linux", "wsl" or "windows".
	Platform string `json:"platform,omitempty"`
	// OS is such as "ubuntu 22.04". Under WSL it is the distribution.
	OS string `json:"os,omitempty"`
	// Driver is the driver's version as printed.
	Driver string `json:"driver,omitempty"`
	// DriverCUDA is the newest CUDA version that the driver supports.
	DriverCUDA string `json:"driver_cuda,omitempty"`
	// Toolkit is such as "cuda 12.4", "rocm 6.1" or "oneapi 2024.0".
	Toolkit string `json:"toolkit,omitempty"`
	Image   string `json:"image,omitempty"`
	// Env holds the variables that were set in the failing run.
	Env map[string]string `json:"env,omitempty"`
	// Cause is an id from package diagnose.
	Cause string `json:"cause,omitempty"`
}

// A Source is the line that one fact came from.
type Source struct {
	// Fact is the JSON name of a field of Facts, "env.NAME", "package.NAME",
	// "runtime", "backend" or "generation", or for a capture "libraries", "init" or "ended".
	Fact  string `json:"fact"`
	Value string `json:"value"`
	// Line counts from 1, and is 0 for what a capture measured.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// A Report is all that was read from a bug report.
type Report struct {
	Facts   Facts    `json:"facts"`
	Sources []Source `json:"sources"`
	// Runtime is the language runtime that fails, such as "julia 1.9.4" or "bun 1.1.8".
	Runtime string `json:"runtime,omitempty"`
	// Backend is the API through which the program reaches the GPU, such as "vulkan".
	Backend string `json:"backend,omitempty"`
	// Generation is the family of the GPU, such as "blackwell", if the report names one.
	Generation string `json:"generation,omitempty"`
	// Doubtful holds the values that the report gives but that may not be the
	// failing run's. The matrix tries them too. A fact that is in doubt is here
	// as well as in Sources.
	Doubtful []Source `json:"doubtful,omitempty"`
	Software Software `json:"software"`
	// Advice goes with the cause.
	Advice string `json:"advice,omitempty"`
	// Withheld names the variables that were left out because they look secret.
	Withheld []string `json:"withheld,omitempty"`

	failure failure
	// involved names the packages that had a part in the failure, the likeliest culprit first.
	involved []string
	// device is CPU where the report is about a runtime such as PoCL, and not a GPU.
	device matrix.Device
	// captured marks a capture, and skipsInit one whose command must run without init:
	// either that failed too, or there is no GPU for it to open.
	captured, skipsInit bool
	// usesDevice is set if the failing command got as far as the GPU, or failed to find one.
	usesDevice bool
}

// Software is what the reporter installed and ran.
type Software struct {
	// Packages have the manager "pip", "conda", "apt", "julia" or "npm". A
	// capture may have others. A version is empty if the report gives none.
	Packages []results.Package `json:"packages"`
	// Command is a shell script. If the report shows code, it writes that to a file first.
	Command string `json:"command"`
}

// Read reads a report in UTF-8, UTF-16 or Windows-1252, with any line endings.
func Read(data []byte) *Report {
	text := textfile.Decode(data)
	diagnosis := diagnoseText(text)
	lines := paste.Split(text, diagnosis.Line)
	r := &Report{Sources: []Source{}, Advice: diagnosis.Advice, failure: failureIn(text, lines, diagnosis)}
	facts, doubtful := reader.Read(lines)
	for _, claim := range facts {
		r.record(claim)
	}
	for _, claim := range doubtful {
		r.doubt(claim)
	}
	if r.Facts.Cause = diagnosis.Cause; diagnosis.Cause != "" {
		r.Sources = append(r.Sources, Source{"cause", diagnosis.Cause, diagnosis.Line, diagnosis.Evidence})
	}
	r.Software.Command = reader.Command(lines, diagnosis.Line, usableImage(r.Facts.Image))
	r.recordPins(reader.Pins(lines, r.Software.Command, nil))
	r.involved = reader.Involved(r.Software.Packages, r.Software.Command, text)
	r.usesDevice = !isOfLoading(diagnosis.Cause) && !onlyImports(r.Software.Command)
	if r.vendor() == "" && namesCPURuntime(text) {
		r.device = matrix.CPU
	}
	return r
}

var (
	namesCPURuntime = matches(`(?i)\bpocl|lavapipe`)
	// These two show that a program may fail, and so also succeed, before it opens a GPU.
	isOfLoading = matches(`^(?:library-missing|library-version-mismatch|glibc-too-old|illegal-instruction)$`)
	onlyImports = matches(`^(?:cat >.*\n(?:(?:import|from|using) [^;\n]*\n)+END\n.*|\S+ -[ce] ["'](?:import|from|using) [^;\n]*["'])$`)
)

func sourceOf(c reader.Claim) Source {
	return Source{strings.TrimSuffix(string(c.Key)+"."+c.Name, "."), c.Value, c.Line.Number, c.Line.Shown}
}

func isSecret(c reader.Claim) bool {
	return c.Key == reader.Env && (paste.IsSecret(c.Name) || strings.Contains(c.Value, paste.Hidden))
}

// isUsualBackend marks what goes without saying beside the vendor.
func isUsualBackend(backend string) bool { return backend == "cuda" || backend == "hip" }

func (r *Report) record(c reader.Claim) {
	f := &r.Facts
	switch {
	case isSecret(c):
		r.Withheld = append(r.Withheld, c.Name)
		return
	case c.Key == reader.Env:
		if f.Env == nil {
			f.Env = map[string]string{}
		}
		f.Env[c.Name] = c.Value
	default:
		*map[reader.Key]*string{
			reader.Vendor: &f.Vendor, reader.GPU: &f.GPU, reader.Arch: &f.Arch, reader.Platform: &f.Platform, reader.OS: &f.OS,
			reader.Driver: &f.Driver, reader.DriverCUDA: &f.DriverCUDA, reader.Toolkit: &f.Toolkit, reader.Image: &f.Image,
			reader.Runtime: &r.Runtime, reader.Backend: &r.Backend, reader.Generation: &r.Generation,
		}[c.Key] = c.Value
	}
	if c.Key != reader.Backend || !isUsualBackend(c.Value) {
		r.Sources = append(r.Sources, sourceOf(c))
	}
}

func (r *Report) doubt(c reader.Claim) {
	if !isSecret(c) && (c.Key != reader.Backend || !isUsualBackend(c.Value) || r.Backend != "" && !isUsualBackend(r.Backend)) {
		r.Doubtful = append(r.Doubtful, sourceOf(c))
	}
}

func (r *Report) recordPins(pins []reader.Pin) {
	r.Software.Packages = []results.Package{}
	for _, p := range pins {
		if p.Doubtful {
			r.Doubtful = append(r.Doubtful, Source{"package." + reader.Module(p.Name), p.Version, p.Line.Number, p.Line.Shown})
		} else {
			r.Software.Packages = append(r.Software.Packages, results.Package{Manager: p.Manager, Name: p.Name, Version: p.Version})
		}
	}
}

// Diagnose names the cause in a log in any encoding that Read takes, and hides
// secrets in the line that it quotes.
func Diagnose(data []byte) diagnose.Diagnosis { return diagnoseText(textfile.Decode(data)) }

func diagnoseText(text string) diagnose.Diagnosis {
	found := diagnose.Text(text)
	if strings.HasPrefix(found.Evidence, "...") {
		// Shortening the line may have cut a secret off from its name.
		_, rest, _ := strings.Cut(found.Evidence, " ")
		found.Evidence = "... " + rest
	}
	found.Evidence = paste.Redact(found.Evidence)
	return found
}
