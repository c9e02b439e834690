package results

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
)

// save copies the logs that were kept, and returns the merged cell.
func (j *join) save(folder *folder) (Cell, error) {
	var variants []Cell
	inOrder := func(a, b variantKey) int {
		return cmp.Or(slices.Compare(a.place[:], b.place[:]), j.trials[a].started.Compare(j.trials[b].started), cmp.Compare(a.build, b.build))
	}
	for _, key := range slices.SortedFunc(maps.Keys(j.trials), inOrder) {
		trials := j.withOlderSuites(j.trials[key])
		for _, t := range trials {
			subfolder := ""
			if len(j.trials) > 1 || len(trials) > 1 {
				subfolder = strconv.Itoa(len(variants) + 1)
			}
			variant, err := j.saveTrial(t, folder, subfolder)
			if err != nil {
				return Cell{}, err
			}
			variant.Fingerprint.Build = key.build
			variants = append(variants, variant)
		}
	}
	worst := make([]*Check, len(j.probes))
	for _, variant := range variants {
		for i := range variant.Checks {
			check, at := &variant.Checks[i], j.index[variant.Checks[i].Probe]
			if worst[at] == nil || check.Severity() > worst[at].Severity() {
				worst[at] = check
			}
		}
	}
	var cell Cell
	if len(variants) == 0 {
		cell = j.head(&j.idle)
	} else {
		cell = slices.MaxFunc(variants, func(a, b Cell) int { return a.severity() - b.severity() })
	}
	cell.Checks = make([]Check, 0, len(worst))
	for at, check := range worst {
		if check != nil {
			cell.Checks = append(cell.Checks, *check)
		} else if idle := j.idle.checks[at]; !j.rulesOut(idle.Check) {
			saved, err := idle.save(folder, cell.ID)
			if err != nil {
				return Cell{}, err
			}
			cell.Checks = append(cell.Checks, saved)
		}
	}
	if len(variants) > 1 {
		cell.Variants = variants
		for i, check := range cell.Checks {
			cell.Checks[i] = check.across(variants)
		}
	}
	return cell, nil
}

// rulesOut reports whether a run found that a conditional check does not apply.
func (j *join) rulesOut(check *Check) bool {
	return check.Conditional && slices.ContainsFunc(j.ran, func(cell *Cell) bool {
		return !slices.ContainsFunc(cell.Checks, func(c Check) bool { return c.Probe == check.Probe })
	})
}

func (j *join) head(t *trial) Cell {
	cell := *describe(t.cell)
	cell.Axes, cell.Optional, cell.Started = j.axes, j.optional, t.started
	return cell
}

func (j *join) saveTrial(t *trial, folder *folder, subfolder string) (Cell, error) {
	cell := j.head(t)
	cell.Checks = make([]Check, 0, len(t.checks))
	for _, c := range t.checks {
		if c.Check != nil {
			check, err := c.save(folder, path.Join(cell.ID, subfolder))
			if err != nil {
				return Cell{}, err
			}
			cell.Checks = append(cell.Checks, check)
		}
	}
	return cell, nil
}

// save copies the check's log and artifacts. A verdict stands without one, so a log that
// cannot be read is only noted.
func (c candidate) save(folder *folder, subfolder string) (Check, error) {
	check := *c.Check
	check.Log, check.Output, check.Started = "", "", c.started
	if err := folder.copyArtifacts(&check, c.logs, subfolder); err != nil {
		return check, err
	}
	output, err := c.logs.read(*c.Check)
	if err != nil {
		check.Notes = append(slices.Clip(check.Notes), lostLog)
		return check, nil
	}
	if len(output) > 0 {
		check.Log, err = folder.writeLog(subfolder, check.Probe, output)
	}
	return check, err
}

const lostLog = "the log was missing, or outside its run's folder"

func (c *Cell) severity() int {
	severity := 0
	for _, check := range c.Checks {
		severity = max(severity, check.Severity())
	}
	return severity
}
