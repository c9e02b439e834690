package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

// A job is one cell and what is to be done about it.
type job struct {
	plan matrix.Plan
	// selected holds the names of the checks to run; none if the cell is left out.
	selected map[string]bool
	// pin is the digest of the image to use, if there is one.
	pin string
	// exclusive holds the paths that no other cell may use while this one runs.
	exclusive []string
	history
	// audited means that the cell is to have the check audit. Then audit holds the
	// files, and predicted and prediction what they mean for the cell's claims.
	audited    bool
	audit      *audit
	predicted  results.Check
	prediction results.Audit
	// cutShort is set while the journal holds an attempt that lost its host.
	cutShort *record
}

func newJobs(m *matrix.Matrix, options Options) ([]*job, error) {
	pins := map[string]string{}
	if options.Pin != nil {
		for _, cell := range options.Pin.Cells {
			pins[cell.ID] = cell.ImageDigest
		}
	}
	jobs := make([]*job, len(m.Cells))
	matched := map[string]bool{}
	for i, cell := range m.Cells {
		jobs[i] = &job{plan: m.Plan(cell), pin: pins[cell.ID]}
		if options.Cells == nil || options.Cells[cell.ID] {
			jobs[i].selectChecks(options.Probes, matched)
		}
	}
	for _, pattern := range options.Probes {
		// A shard may hold none of the cells that have the probe.
		if !matched[pattern] && (options.Shard == "" || !anyHasProbe(jobs, pattern)) {
			return nil, fmt.Errorf("no selected cell has a probe or group %q; they have %s", pattern, probeNames(jobs, options.Shard != ""))
		}
	}
	return jobs, nil
}

func anyHasProbe(jobs []*job, pattern string) bool {
	return slices.ContainsFunc(jobs, func(j *job) bool {
		return slices.ContainsFunc(j.checks(), func(p matrix.Probe) bool { return results.Covers(pattern, p.Name) })
	})
}

// probeNames lists the probes of the selected cells, or with all those of any.
func probeNames(jobs []*job, all bool) string {
	var names []string
	for _, j := range jobs {
		for _, probe := range j.checks() {
			if (all || j.selected != nil) && !slices.Contains(names, probe.Name) {
				names = append(names, probe.Name)
			}
		}
	}
	return strings.Join(names, ", ")
}

// selectChecks selects what the patterns cover, and the gates with it.
func (j *job) selectChecks(patterns []string, matched map[string]bool) {
	j.selected = map[string]bool{}
	for _, probe := range j.checks() {
		if len(patterns) == 0 {
			j.selected[probe.Name] = true
		}
		for _, pattern := range patterns {
			if results.Covers(pattern, probe.Name) {
				j.selected[probe.Name], matched[pattern] = true, true
			}
		}
	}
	if len(j.plan.Audit) > 0 && (len(patterns) == 0 || slices.Contains(patterns, auditProbe)) {
		j.audited, matched[auditProbe] = true, true
	}
	if len(j.selected) > 0 {
		j.selected[results.SetupProbe], j.selected[results.InitProbe] = true, true
	}
}

// checks returns the cell's probes, after one that stands for all of its setup.
func (j *job) checks() []matrix.Probe {
	if len(j.plan.Setup) == 0 {
		return j.plan.Probes
	}
	return append([]matrix.Probe{{Name: results.SetupProbe}}, j.plan.Probes...)
}

func (j *job) hasInit() bool {
	return len(j.plan.Probes) > 0 && j.plan.Probes[0].Name == results.InitProbe
}

// blank returns the record of the cell before anything has run.
func (j *job) blank() results.Cell {
	cell := results.Cell{ID: j.plan.ID, Axes: j.plan.Axes, Settings: j.plan.SettingValues(), Optional: j.plan.Settings.Optional}
	for _, probe := range j.checks() {
		check := results.Check{Probe: probe.Name, Status: results.NotRun, Reason: "not selected", Conditional: len(probe.When) > 0}
		if j.selected[probe.Name] {
			check = unreached(check)
		}
		cell.Checks = append(cell.Checks, check)
	}
	return j.withAudit(j.withHistory(cell))
}

// unreached returns a check as it stands until its probe has run.
func unreached(check results.Check) results.Check {
	return results.Check{
		Probe: check.Probe, Status: results.NotRun, Reason: "interrupted before it finished",
		Selected: true, Unfinished: true, Conditional: check.Conditional,
	}
}
