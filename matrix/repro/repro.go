// Package repro turns a pasted bug report into facts, and the facts into a
// matrix that holds the reporter's environment and its neighbours.
//
// A report is a stranger's text. Nothing in it is run, secrets in it are hidden
// before a fact is taken, and what it does not state is left empty.
package repro

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/textfile"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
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
	// Fact is the JSON name of a field of Facts, "env.NAME" or "runtime".
	Fact  string `json:"fact"`
	Value string `json:"value"`
	// Line counts from 1.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// A Report is all that was read from a bug report.
type Report struct {
	Facts   Facts    `json:"facts"`
	Sources []Source `json:"sources"`
	// Runtime is the language runtime that fails, such as "julia 1.9.4" or "bun 1.1.8".
	Runtime string `json:"runtime,omitempty"`
	// Advice goes with the cause.
	Advice string `json:"advice,omitempty"`
	// Withheld names the variables that were left out because they look secret.
	Withheld []string `json:"withheld,omitempty"`
}

// Read reads a report in UTF-8, UTF-16 or Windows-1252, with any line endings.
func Read(data []byte) *Report {
	text := textfile.Decode(data)
	diagnosis := diagnoseText(text)
	r := &Report{Sources: []Source{}, Advice: diagnosis.Advice}
	for _, claim := range reader.Read(paste.Split(text, diagnosis.Line)) {
		r.record(claim)
	}
	if r.Facts.Cause = diagnosis.Cause; diagnosis.Cause != "" {
		r.Sources = append(r.Sources, Source{"cause", diagnosis.Cause, diagnosis.Line, diagnosis.Evidence})
	}
	return r
}

func (r *Report) record(c reader.Claim) {
	f, name := &r.Facts, string(c.Key)
	switch {
	case c.Key != reader.Env:
		*map[reader.Key]*string{
			reader.Vendor: &f.Vendor, reader.GPU: &f.GPU, reader.Arch: &f.Arch, reader.Platform: &f.Platform, reader.OS: &f.OS,
			reader.Driver: &f.Driver, reader.DriverCUDA: &f.DriverCUDA, reader.Toolkit: &f.Toolkit, reader.Image: &f.Image,
			reader.Runtime: &r.Runtime,
		}[c.Key] = c.Value
	case paste.IsSecret(c.Name) || strings.Contains(c.Value, paste.Hidden):
		r.Withheld = append(r.Withheld, c.Name)
		return
	default:
		if f.Env == nil {
			f.Env = map[string]string{}
		}
		f.Env[c.Name], name = c.Value, "env."+c.Name
	}
	r.Sources = append(r.Sources, Source{name, c.Value, c.Line.Number, c.Line.Shown})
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
