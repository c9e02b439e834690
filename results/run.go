// Package results holds a run of a matrix: its model, how it is stored, and
// how runs are judged, merged and compared. Every view of a run is a function
// of these types alone.
package results

import "time"

// Schema is the version of the stored format that this release writes.
const Schema = 1

// A Run is every check of one matrix, including those that did not run.
type Run struct {
	Schema int    `json:"schema"`
	Name   string `json:"name"`
	// Subject names the build under test, such as a git commit.
	Subject string    `json:"subject"`
	Started time.Time `json:"started"`
	// Finished is zero while the run goes on, and if its process was killed.
	Finished time.Time `json:"finished,omitzero"`
	// Interrupted means that the run was stopped or killed, or still goes on.
	Interrupted bool `json:"interrupted,omitempty"`
	// Version is the release of gpumatrix that made the run.
	Version string `json:"version,omitempty"`
	// File is the matrix file as the user named it; empty if there was none.
	File string `json:"file,omitempty"`
	// Axes lists the axes and their values in written order.
	Axes []Axis `json:"axes,omitempty"`
	// Excluded holds what the matrix excludes. Each entry stands for the cells
	// in which every named axis has one of the listed values.
	Excluded []map[string][]Value `json:"excluded,omitempty"`
	// Shard is "I/N" if the run selected one shard of its cells.
	Shard string `json:"shard,omitempty"`
	// Probes holds the names of the probes and groups that the run was
	// narrowed to, if it was. Each must be tested somewhere.
	Probes []string `json:"probes,omitempty"`
	Sample *Sample  `json:"sample,omitempty"`
	// Merged means that the run joins others. It answers for the whole matrix,
	// so the checks that none of them selected count too.
	Merged bool `json:"merged,omitempty"`
	// Redacted means that names and paths were taken out.
	Redacted bool   `json:"redacted,omitempty"`
	Cells    []Cell `json:"cells"`

	// Dir is the folder that the run was read from or is written to.
	Dir string `json:"-"`
}

// A Sample says that a run holds only some of its matrix's cells.
type Sample struct {
	Method string `json:"method"`
	// Of is the number of cells in the whole matrix, in decimal: it can
	// exceed what a JSON number holds.
	Of string `json:"of"`
}

// A Cell is one environment and what happened in it.
type Cell struct {
	ID   string `json:"id"`
	Axes Axes   `json:"axes"`
	// Settings holds every setting in force, under its name in matrix.yaml,
	// with variables flattened to env.NAME.
	Settings Axes `json:"settings"`
	// Optional means that not-run here does not make the run incomplete.
	Optional bool `json:"optional,omitempty"`
	// Host is the name of the host that the cell was given to; empty if none.
	Host        string    `json:"host"`
	ImageDigest string    `json:"image_digest"`
	Started     time.Time `json:"started,omitzero"`
	// Inputs is a fingerprint of all that went into the cell, for resuming.
	Inputs      string      `json:"inputs,omitempty"`
	Fingerprint Fingerprint `json:"fingerprint,omitzero"`
	// Launch is nil for a cell that never started, and in a redacted run.
	Launch *Launch `json:"launch,omitempty"`
	Facts  Facts   `json:"facts"`
	// Audit is what reading the matrix's audit files showed for this cell.
	Audit Audit `json:"audit,omitzero"`
	// Packages is empty if none could be read.
	Packages []Package `json:"packages,omitempty"`
	Checks   []Check   `json:"checks"`
	// LeftOut holds the probes whose condition on facts did not hold in the
	// cell, each with the names of the facts that the condition tests.
	LeftOut map[string][]string `json:"left_out,omitempty"`
	// Variants is set in a merged run for a cell that ran on more than one
	// GPU, driver, platform, image digest, build or set of tests. It holds what
	// happened on each, and Checks the worst result of each probe and of each test.
	Variants []Cell `json:"variants,omitempty"`
}

// A Check is one probe in one cell. The tag "public" says what Redact keeps of a
// field; one without it is left out.
type Check struct {
	Probe  string `json:"probe" public:"as-is"`
	Status Status `json:"status" public:"as-is"`
	// Expected means that the result is the one that the matrix asked for: a
	// plain pass or unsupported, a known failure, or a check that a known
	// failure blocked. It is false for a known failure that now passes.
	Expected bool `json:"expected" public:"as-is"`
	// Selected is false for a check that the command line left out, and for an
	// audit that found nothing against its cell.
	Selected bool   `json:"selected" public:"as-is"`
	Reason   string `json:"reason" public:"text"`
	// Conditional marks a check that did not run, and whose condition on facts
	// was never decided, so that it may not belong to the cell at all.
	Conditional bool `json:"conditional,omitempty" public:"as-is"`
	// Predicted marks a check that comes from reading the user's files, with
	// nothing run. It never passes: it can count against a cell, but never as a test of it.
	Predicted bool `json:"predicted,omitempty" public:"as-is"`
	// Unfinished marks a check that was not reached, or whose repeats or log
	// were cut short. A resumed run repeats its cell.
	Unfinished bool `json:"unfinished,omitempty" public:"as-is"`
	// Cause is an id from the table in package diagnose, or empty.
	Cause string `json:"cause" public:"as-is"`
	// Known is the reason given for a known failure that covers this check.
	Known string `json:"known,omitempty" public:"text"`
	// ExitCode is nil if the probe did not exit by itself.
	ExitCode *int `json:"exit_code" public:"as-is"`
	// Signal is the name of the signal that killed the probe, such as SIGBUS.
	Signal string `json:"signal" public:"as-is"`
	// Call is the GPU call that failed or was in flight.
	Call    string  `json:"call" public:"text"`
	Seconds float64 `json:"seconds" public:"as-is"`
	// Counts holds how often each status came up, if the probe was repeated.
	Counts map[Status]int `json:"counts,omitempty" public:"as-is"`
	// Tests is nil unless the check's command wrote a report of its cases.
	// SetCases fills it and Cases.
	Tests *Tests `json:"tests,omitempty" public:"as-is"`
	Cases Cases  `json:"cases,omitzero" public:"text"`
	// Incomplete says what a failed check left untested beside its failed cases,
	// such as too many skips. A known failure of single cases does not cover that.
	Incomplete string `json:"incomplete,omitempty" public:"text"`
	// Used is the zero value for a built-in probe, whose use is in the cell's Facts.
	Used Used `json:"used,omitzero" public:"text"`
	// Artifacts holds the paths of the files that the check left behind, in the
	// same form as Log.
	Artifacts []string `json:"artifacts,omitempty"`
	// Notes are observations beside the verdict, such as Xid events.
	Notes []string `json:"notes,omitempty" public:"text"`
	// Tail is the last few lines of output of a check that did not pass.
	Tail []string `json:"tail,omitempty" public:"text"`
	// Log is the path of the check's output, relative to the run's folder and
	// with forward slashes; empty if there was none.
	Log string `json:"log"`
	// Output stands in for Log in a results file that travels without a folder.
	Output string `json:"output,omitempty" public:"text"`
	// Started is set in a merged run, where one cell's checks may differ in age.
	Started time.Time `json:"started,omitzero" public:"as-is"`
}

// The checks that run ahead of a cell's probes and gate them.
const (
	SetupProbe = "setup"
	InitProbe  = "init"
)

// ImageCheck is the error that a resumed run adds to a cell when it cannot tell
// whether the cell's image has changed. No probe can have this name.
const ImageCheck = "(image)"
