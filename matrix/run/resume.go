package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/results"
)

// errNoDigest is for a cluster, where only a started cell shows what a tag means.
var errNoDigest = errors.New("only running the cell would show its digest")

// A history is what a job knows of its cell apart from the plan.
type history struct {
	fingerprint results.Fingerprint
	// earlier is what a resumed run holds of the cell, if its inputs are unchanged.
	earlier *results.Cell
	// unconfirmed says why the earlier results may be of another image.
	unconfirmed error
	// owed holds, by probe, what stands for the earlier problems that this run
	// has not selected, wherever their own results no longer hold.
	owed map[string]results.Check
}

// withHistory completes the record of a cell in which nothing has run yet.
func (j *job) withHistory(cell results.Cell) results.Cell {
	cell.Fingerprint = j.fingerprint
	for i, check := range cell.Checks {
		if owed, ok := j.owed[check.Probe]; ok {
			owed.Conditional = check.Conditional && owed.Status == results.NotRun
			cell.Checks[i] = owed
		}
	}
	return cell
}

// remember keeps the problems of an earlier record from vanishing only because
// this run does not select them.
func (j *job) remember(earlier *results.Cell) {
	j.owed = map[string]results.Check{}
	for _, old := range earlier.Checks {
		owed := results.Check{Probe: old.Probe, Status: old.Status, Selected: true, Reason: old.Reason, Log: old.Log}
		switch {
		case j.selected[old.Probe]:
		case old.Unexpected():
			owed.Status = results.Error
			owed.Reason = fmt.Sprintf("it gave an unexpected %s before its inputs or its machine changed, and has not run since; resume with it selected", old.Status)
			j.owed[old.Probe] = owed
		case old.Status == results.Error, old.Status == results.NotRun && old.Selected && !old.Expected:
			j.owed[old.Probe] = owed
		}
	}
}

// carryOver takes from the run being resumed the cells whose inputs are
// unchanged. A cell that had not finished is repeated whole, since its probes
// share one file system.
func (r *runner) carryOver() error {
	earlier, err := results.Open(r.options.Out)
	if err != nil {
		return fmt.Errorf("cannot resume: %w", err)
	}
	byID := map[string]*results.Cell{}
	for i := range earlier.Cells {
		byID[earlier.Cells[i].ID] = &earlier.Cells[i]
	}
	// Resuming replaces a run, which must not happen to that of another matrix.
	if earlier.File != r.matrix.Path && !slices.ContainsFunc(r.jobs, func(j *job) bool { return byID[j.plan.ID] != nil }) {
		return fmt.Errorf("%s is a run of another matrix; name the run to resume with --out", earlier.Dir)
	}
	if r.matrix.Sample != nil && earlier.Sample == nil {
		return fmt.Errorf("%s is a run of the whole matrix, which a sample would drop cells from; resume it without --pairwise", earlier.Dir)
	}
	byImage := map[[2]string][]*job{}
	for _, j := range r.jobs {
		cell := byID[j.plan.ID]
		if cell == nil {
			continue
		}
		j.remember(cell)
		if cell.Inputs != "" && cell.Inputs == r.inputs.of(j) {
			j.earlier = reopened(*cell)
			key := [2]string{cell.Host, j.imageKey()}
			byImage[key] = append(byImage[key], j)
		}
	}
	var checking sync.WaitGroup
	for _, jobs := range byImage {
		checking.Go(func() { r.compareImages(jobs) })
	}
	checking.Wait()
	if err := r.ctx.Err(); err != nil {
		return err
	}

	kept, untracked, written := 0, false, map[string]bool{}
	for _, j := range r.jobs {
		if len(j.selected) == 0 || !j.finishedEarlier() {
			continue
		}
		if j.unconfirmed == nil {
			j.selected = nil
			kept++
			untracked = untracked || usesWorkTree(j.plan) && r.inputs.workTree() == ""
			for _, mount := range j.plan.Mounts {
				if mount.Mode == matrix.ReadWrite && r.inputs.files.hash(mount).hasWritten {
					written[mount.Source] = true
				}
			}
		} else if hasFailure(*j.earlier) && !errors.Is(j.unconfirmed, errNoDigest) {
			j.selected = nil // Only another host could run it, and a pass there would hide the failure.
		}
	}
	r.notice("resuming %s: %d of %d cells had finished and are unchanged", earlier.Dir, kept, len(r.jobs))
	if len(written) > 0 {
		r.notice("cells write to %s, so the files there that git does not track were not compared; after changing one, run without --resume",
			strings.Join(slices.Sorted(maps.Keys(written)), ", "))
	}
	if untracked {
		r.notice("git does not track %s, so edits to the files that your commands read were not looked for; after an edit, run without --resume", r.matrix.Dir)
	}
	return nil
}

// reopened returns a stored cell without what this run must decide anew: an
// earlier doubt about its image, its audit, and verdicts that looked fine but were cut short.
func reopened(cell results.Cell) *results.Cell {
	cell.Audit = results.Audit{}
	cell.Checks = slices.DeleteFunc(slices.Clone(cell.Checks), func(c results.Check) bool { return c.Probe == results.ImageCheck || c.Predicted })
	for i, check := range cell.Checks {
		if check.Unfinished && check.Expected {
			cell.Checks[i] = unreached(check)
		}
	}
	return &cell
}

// compareImages takes jobs that had one image on one host. They lose their
// earlier results only if these are known not to hold any more.
func (r *runner) compareImages(jobs []*job) {
	hosts, _ := r.pool.For(jobs[0].plan)
	at := slices.IndexFunc(hosts, func(h *host.Host) bool { return h.Name == jobs[0].earlier.Host })
	var digest string
	var err error
	if at >= 0 {
		digest, err = r.sites[hosts[at]].digestFor(jobs[0])
	}
	for _, j := range jobs {
		if j.unconfirmed = err; at < 0 || err == nil && j.earlier.ImageDigest != digest {
			j.earlier = nil
		}
	}
}

// digestFor returns the digest of the image that a job would get now. It leaves
// the host alone if that image cannot have moved.
func (s *site) digestFor(j *job) (string, error) {
	switch name := j.plan.Settings.Image; {
	case name == matrix.HostImage:
		return "", nil
	case j.pin != "":
		return j.pin, nil
	case j.plan.Recipe == nil && strings.Contains(name, "@sha256:"):
		if _, digest, _ := strings.Cut(name, "@"); strings.HasSuffix(j.earlier.ImageDigest, digest) {
			return j.earlier.ImageDigest, nil
		}
	}
	image, err := s.image(s.runner.ctx, j.plan, j.pin)
	if err == nil && image.Digest == "" {
		err = errNoDigest
	}
	return image.Digest, err
}

// finishedEarlier reports whether every selected check has a real result, or
// was blocked by one.
func (j *job) finishedEarlier() bool {
	if j.earlier == nil {
		return false
	}
	blocked := slices.ContainsFunc(j.earlier.Checks, func(c results.Check) bool { return c.IsGate() && c.Status != results.Pass })
	return !slices.ContainsFunc(j.earlier.Checks, func(c results.Check) bool {
		return j.selected[c.Probe] && (c.Unfinished || !c.Selected || c.Status == results.Error || c.Status == results.NotRun && !blocked)
	})
}

// firstRecord is what the journal holds until the cell starts, and so also if
// it never does. Results that may be stale stay, but beside an error.
func (j *job) firstRecord() results.Cell {
	if j.earlier == nil {
		return j.blank()
	}
	cell := *j.earlier
	cell.Fingerprint.Test, cell.Fingerprint.Source = j.fingerprint.Test, j.fingerprint.Source
	if j.finishedEarlier() {
		cell.Checks = slices.Clone(cell.Checks)
		cell = j.withAudit(cell)
	} else {
		cell.Audit = j.prediction
		cell.Checks = j.withEarlier(j.blank().Checks, func(results.Check) bool { return true })
	}
	if j.unconfirmed != nil {
		cell.Checks = append(cell.Checks, results.Check{
			Probe: results.ImageCheck, Status: results.Error, Selected: true,
			Reason: fmt.Sprintf("cannot tell whether %s on %s has changed since these results: %s",
				j.plan.Settings.Image, cell.Host, host.Judge(j.unconfirmed).Reason),
		})
	}
	return cell
}

// withEarlier puts earlier results in place of the blank checks that keep accepts,
// and of those that this run has not selected.
func (j *job) withEarlier(checks []results.Check, keep func(blank results.Check) bool) []results.Check {
	for _, old := range j.earlier.Checks {
		at := slices.IndexFunc(checks, func(c results.Check) bool { return c.Probe == old.Probe })
		if at >= 0 && old.Status != results.NotRun && (keep(checks[at]) || !j.selected[old.Probe]) {
			checks[at] = old
		}
	}
	return checks
}

// samePlace reports whether two records of a cell can be made into one without
// crediting a result to an image, a GPU or a driver that it did not come from.
func samePlace(a, b results.Cell) bool {
	agree := func(x, y string) bool { return x == "" || y == "" || strings.EqualFold(x, y) }
	// Inspection and a runtime may name one card differently, so the UUID counts too.
	sameModel := agree(a.Facts.Arch, b.Facts.Arch) && (agree(a.Facts.GPU, b.Facts.GPU) || agree(a.Facts.GPUUUID, b.Facts.GPUUUID))
	return a.Host == b.Host && a.ImageDigest == b.ImageDigest && agree(a.Facts.Driver, b.Facts.Driver) && sameModel
}
