package repro

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/textfile"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/capture"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// CaptureOptions say what Capture runs and records.
type CaptureOptions struct {
	// Argv is the command, which gets no input.
	Argv []string
	// Timeout defaults to ten minutes.
	Timeout time.Duration
	// Image names the image of the container that this runs in, if it is known.
	Image string
	// Env names variables to record beside those of the GPU runtimes.
	Env []string
	// WithScript saves the text of the source file that the command names.
	WithScript bool
	// Output, if not nil, gets what the command prints as it comes, unredacted.
	Output io.Writer
}

// Capture runs a command on this machine. It returns a redacted JSON file that
// Load reads, and lines that say what the file holds. If ctx ends, the command
// is stopped and recorded as hanging.
func Capture(ctx context.Context, options CaptureOptions) (file []byte, summary string, err error) {
	options.Timeout = cmp.Or(options.Timeout, 10*time.Minute)
	f, err := capture.Take(ctx, capture.Options(options))
	if err != nil {
		return nil, "", err
	}
	file, err = f.JSON()
	return file, f.Summary(), err
}

// Load is Read for a report that may also be a file from Capture, alone or
// pasted into other text. It fails only for a capture that is damaged or too new.
func Load(data []byte) (*Report, error) {
	text := textfile.Decode(data)
	mark := strings.Index(text, `"gpumatrix_capture"`)
	start := strings.LastIndexByte(text[:max(mark, 0)], '{')
	if trimmed := strings.TrimSpace(text); mark >= 0 && trimmed[0] == '{' {
		start = strings.IndexByte(text, '{') // A tool may have sorted its keys.
	}
	if start < 0 {
		return Read(data), nil
	}
	var f capture.File
	if err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&f); err != nil {
		return nil, fmt.Errorf("the capture is damaged or cut short (%w); ask for the file as an attachment", err)
	}
	if f.Format != capture.Format {
		return nil, fmt.Errorf("the capture has the format %d, and this gpumatrix reads %d; use the release that made it", f.Format, capture.Format)
	}
	return fromCapture(&f), nil
}

// fromCapture trusts a capture no more than pasted text: anyone can write one.
func fromCapture(f *capture.File) *Report {
	var packages []results.Package
	var pins []reader.Pin
	output := paste.RedactLines(f.Ended.Output)
	hints := []string{output, ""}
	for _, p := range capture.Installed(f.Packages) {
		p = results.Package{Manager: paste.Redact(p.Manager), Name: paste.Redact(p.Name), Version: paste.Redact(p.Version)}
		packages, pins = append(packages, p), append(pins, reader.Pin{Manager: p.Manager, Name: p.Name, Version: p.Version})
		if (p.Manager == reader.Pip || p.Manager == reader.Conda) && concernsGPU(p.Name) {
			hints = append(hints, spec(p))
		}
	}
	// The readers of text find the toolkit in a wheel's name, and the versions
	// that an error asks for. What the capture measured then overrules them.
	guessed := Read([]byte(strings.Join(hints, "\n")))
	r := &Report{Sources: []Source{}, captured: true, Software: Software{Packages: append([]results.Package{}, packages...)}}
	for _, d := range guessed.Doubtful {
		if d.Fact == "toolkit" || d.Fact == "os" || d.Fact == "driver" {
			r.Doubtful = append(r.Doubtful, d)
		}
	}
	lines := paste.Split(output, 0)
	for _, p := range reader.Pins(lines, "", pins) {
		if p.Doubtful && p.Line != nil {
			r.Doubtful = append(r.Doubtful, Source{"package." + reader.Module(p.Name), p.Version, p.Line.Number, p.Line.Shown})
		}
	}
	r.recordMachine(f, guessed.Facts)
	r.recordEvidence(f)

	r.Software.Command = paste.RedactLines(f.Command)
	if f.Script != nil && f.Script.Text != "" && scriptName(f.Script.Name) {
		r.Software.Command = reader.WriteFile(f.Script.Name, paste.RedactLines(f.Script.Text)) + r.Software.Command
	}
	// The owner is only that of the first program, which may be a shell that starts others.
	r.involved = slices.Concat(f.Involved, []string{f.Owner}, word().FindAllString(f.Command, -1))
	found := diagnoseText(output)
	r.failure = capturedFailure(f.Ended, output, lines, found)
	if r.Facts.Cause = cmp.Or(diagnose.Check(results.Check{Status: f.Ended.Status, Signal: f.Ended.Signal}, output), found.Cause); r.Facts.Cause != "" {
		source := Source{Fact: "cause", Value: r.Facts.Cause}
		if r.Advice = diagnose.Advice(r.Facts.Cause); found.Cause == r.Facts.Cause {
			source.Line, source.Text, r.Advice = found.Line, found.Evidence, found.Advice
		}
		r.Sources = append(r.Sources, source)
	}
	r.usesDevice = f.OpenedDevice || r.Facts.Cause == "no-device"
	return r
}

var (
	scriptName  = matches(`^\w[\w.-]{0,99}$`)
	isArch      = matches(`^(?:sm_\d{2,3}|gfx[\da-f]{3,4})$`)
	isNumber    = matches(`^\d{1,4}(?:\.\d{1,6}){0,3}$`)
	isRuntime   = matches(`^(?:python|julia|bun|node) \d{1,3}(?:\.\d{1,3}){1,2}$`)
	isPlatform  = matches(`^(?:linux|wsl|windows)$`)
	isOpenAPI   = matches(`^(?:vulkan|opencl|levelzero)$`)
	toolkitKind = map[string]string{names.NVIDIA: "cuda", names.AMD: "rocm", names.Intel: "oneapi"}
)

// recordMachine takes each of a capture's facts that has the form of one.
func (r *Report) recordMachine(f *capture.File, guessed Facts) {
	record := func(key reader.Key, name, value string, valid bool) {
		if valid {
			r.record(reader.Claim{Key: key, Name: name, Value: value, Line: &paste.Line{}})
		}
	}
	facts, vendor := f.Facts, f.Vendor
	if toolkitKind[vendor] == "" {
		vendor = ""
		// Software for a vendor's GPU may be what shows that the container has lost it.
		if facts.Device != "cpu" || !isOpenAPI(facts.Backend) || guessed.Toolkit != "" {
			vendor = guessed.Vendor
		}
	}
	record(reader.Vendor, "", vendor, vendor != "")
	if gpu, ok := names.Device(strings.NewReplacer("(r)", "", "(tm)", "").Replace(strings.ToLower(facts.GPU))); ok && facts.Device != "cpu" {
		record(reader.GPU, "", gpu.Name, gpu.Name != "")
	}
	record(reader.Arch, "", facts.Arch, isArch(facts.Arch))
	record(reader.Platform, "", facts.Platform, isPlatform(facts.Platform))
	if systems := names.Systems(paste.Redact(facts.OS)); len(systems) > 0 {
		record(reader.OS, "", systems[0].Name, true)
	}
	record(reader.Driver, "", facts.Driver, isNumber(facts.Driver) && f.Vendor != "")
	record(reader.DriverCUDA, "", facts.DriverCUDA, isNumber(facts.DriverCUDA))
	toolkit := guessed.Toolkit
	if kind := toolkitKind[vendor]; !strings.HasPrefix(toolkit, kind+" ") {
		if toolkit = ""; kind != "" && isNumber(facts.Toolkit) {
			toolkit = kind + " " + series(facts.Toolkit)
		}
	}
	record(reader.Toolkit, "", toolkit, toolkit != "")
	record(reader.Backend, "", facts.Backend, isOpenAPI(facts.Backend))
	record(reader.Image, "", f.Image, usableImage(f.Image) != "")
	record(reader.Runtime, "", f.Runtime, isRuntime(f.Runtime))
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		record(reader.Env, name, paste.Redact(f.Env[name]), variableName(name))
	}
	if vendor == "" && f.Vendor == "" {
		r.device = matrix.CPU
	}
	r.skipsInit = r.device == matrix.CPU || f.Init.Status != results.Pass
}

// recordEvidence shows the maintainer what a capture saw, though no cell is made of it.
func (r *Report) recordEvidence(f *capture.File) {
	show := func(fact string, parts ...string) {
		if value := strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), ", "); value != "" {
			r.Sources = append(r.Sources, Source{Fact: fact, Value: paste.Redact(value)})
		}
	}
	var libraries []string
	for _, library := range f.Libraries {
		libraries = append(libraries, path.Base(library))
	}
	show("libraries", libraries...)
	show("init", string(f.Init.Status), f.Init.Reason, f.Init.Cause)
	show("ended", string(f.Ended.Status), f.Ended.Reason)
}

// signalStatus holds how a shell on Linux reports each signal.
var signalStatus = map[string]int{"SIGILL": 132, "SIGTRAP": 133, "SIGABRT": 134, "SIGBUS": 135, "SIGFPE": 136, "SIGKILL": 137, "SIGSEGV": 139}

// capturedFailure can be more exact than failureIn, since the status is known
// and every line is the program's own.
func capturedFailure(ended results.Check, output string, lines []paste.Line, found diagnose.Diagnosis) failure {
	switch {
	case ended.Status == results.Timeout:
		return failure{hangs: true}
	case ended.Signal != "":
		return failure{status: signalStatus[ended.Signal]}
	case ended.ExitCode == nil || *ended.ExitCode <= 0 || *ended.ExitCode > 255:
		// It ended well, so either its output tells of the failure or its result was wrong.
		if found.Cause != "" {
			return knownMessage(output, found)
		}
		return failure{silent: ended.Status == results.Pass}
	}
	line := cmp.Or(lastError(lines), found.Evidence)
	for i := len(lines) - 1; line == "" && i >= 0; i-- {
		line = lines[i].Code()
	}
	return failure{status: *ended.ExitCode, shown: stableWords(line)}
}
