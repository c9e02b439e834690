package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

// auditProbe names the check that the key audit adds to a cell.
const auditProbe = "audit"

// An audit is some of the user's files, which cells with the same globs share.
type audit struct {
	release *judge.Release
	err     error
	// dir is left out of the names in reasons.
	dir string
	// findings saves judging again for cells that differ in nothing that counts.
	// Those with an image are all of the same one.
	findings map[string]judge.Finding
}

// auditClaims reads the files, and judges them by what each cell claims. So a
// run that is killed has that much, and no cell can change the files first.
func (r *runner) auditClaims() {
	audits := map[string]*audit{}
	for _, j := range r.jobs {
		// A resumed run keeps the cells that it does not select, and the files may have changed.
		if j.audited = j.audited || len(j.plan.Audit) > 0 && j.owed != nil; !j.audited {
			continue
		}
		key := fmt.Sprintf("%q", j.plan.Audit)
		if audits[key] == nil {
			audits[key] = r.readAudit(j.plan.Audit)
		}
		j.audit = audits[key]
		j.predicted, j.prediction = j.audit.judge(j.plan, results.Facts{}, targetOf(j.plan, results.Cell{}, nil))
	}
}

func (r *runner) readAudit(globs []string) *audit {
	defer r.showIfSlow(auditProbe, "reading "+strings.Join(globs, ", "))()
	a := &audit{dir: r.matrix.Dir, findings: map[string]judge.Finding{}}
	var names []string
	for _, glob := range globs {
		matches := expand(a.dir, glob)
		if names = append(names, matches...); len(matches) == 0 {
			a.err = fmt.Errorf("no file matches %s; build it before the run", glob)
			return a
		}
	}
	a.release, a.err = judge.Read(r.ctx, slices.Compact(slices.Sorted(slices.Values(names))))
	return a
}

// expand does not take the folder's own name for a pattern.
func expand(dir, glob string) (paths []string) {
	// The matrix's reader has checked the pattern, so neither call fails.
	if glob = filepath.Clean(glob); filepath.IsAbs(glob) {
		paths, _ = filepath.Glob(glob)
		return paths
	}
	for glob = filepath.ToSlash(glob); glob == ".." || strings.HasPrefix(glob, "../"); {
		dir, glob = filepath.Dir(dir), cmp.Or(strings.TrimPrefix(glob[2:], "/"), ".")
	}
	names, _ := fs.Glob(os.DirFS(dir), glob)
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// judge returns a cell's check, which never passes.
func (a *audit) judge(plan matrix.Plan, facts results.Facts, target judge.Target) (results.Check, results.Audit) {
	short := func(text string) string { return strings.ReplaceAll(text, a.dir+string(filepath.Separator), "") }
	if a.err != nil {
		return auditError(short(a.err.Error()))
	}
	key, _ := json.Marshal(target) // It holds only text and flags.
	finding, known := a.findings[string(key)]
	if !known {
		finding = a.release.Judge(target)
		a.findings[string(key)] = finding
	}
	audit := results.Audit{Verdict: string(finding.Verdict), Reason: short(finding.Text())}
	check := results.Check{Probe: auditProbe, Status: results.NotRun, Predicted: true, Reason: "read from the files: " + audit.Verdict + ", " + audit.Reason}
	for _, note := range finding.Notes {
		check.Notes = append(check.Notes, short(note))
	}
	if finding.Verdict == judge.Cannot {
		check.Status, check.Selected, check.Reason = results.Fail, true, "cannot work, as read from the files: "+audit.Reason
		launch.ApplyExpectations(&check, plan, facts)
	}
	return check, audit
}

func auditError(reason string) (results.Check, results.Audit) {
	return results.Check{Probe: auditProbe, Status: results.Error, Selected: true, Predicted: true, Reason: reason},
		results.Audit{Verdict: string(judge.Unknown), Reason: reason}
}

// withAudit adds to a cell's record what its claims were judged to mean.
func (j *job) withAudit(cell results.Cell) results.Cell {
	if j.audit != nil {
		cell.Checks, cell.Audit = append(slices.Clip(cell.Checks), j.predicted), j.prediction
	}
	return cell
}

// auditCells judges each cell again, with what was observed and with its image.
// It comes last, so that no GPU stands idle while an image is read.
func (r *runner) auditCells() {
	if !slices.ContainsFunc(r.jobs, func(j *job) bool { return j.audit != nil }) {
		return
	}
	cells, byImage := r.journal.Snapshot().Cells, map[[2]string][]int{}
	for i, j := range r.jobs {
		if j.audit != nil && j.audit.err == nil {
			key := [2]string{cmp.Or(cells[i].ImageDigest, j.plan.Settings.Host+" "+j.imageKey()), cells[i].Host}
			byImage[key] = append(byImage[key], i)
		}
	}
	reader := imageReader{runner: r}
	for _, key := range slices.SortedFunc(maps.Keys(byImage), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		var image *judge.Image
		var err error
		// Kernel files alone need nothing of an image.
		if at := slices.IndexFunc(byImage[key], func(i int) bool { return r.jobs[i].audit.release.NeedsSystem() }); at >= 0 {
			image, err = reader.read(r.jobs[byImage[key][at]], cells[byImage[key][at]])
		}
		if r.ctx.Err() != nil {
			return
		}
		for _, i := range byImage[key] {
			clear(r.jobs[i].audit.findings)
		}
		for _, i := range byImage[key] {
			j, cell := r.jobs[i], cells[i]
			check, audit := j.audit.judge(j.plan, cell.Facts, targetOf(j.plan, cell, image))
			if err != nil && check.Status == results.NotRun {
				check, audit = auditError("cannot read the image " + err.Error())
			}
			if _, expected := j.plan.Expectation(auditProbe, cell.Facts); expected && audit.Verdict == string(judge.Clear) {
				r.notice("expect covers audit in cell %s, where nothing was found against the files", cell.ID)
			}
			cell.Checks[slices.IndexFunc(cell.Checks, func(c results.Check) bool { return c.Predicted })], cell.Audit = check, audit
			r.saved(r.journal.SetCell(cell))
		}
	}
}

// An imageReader keeps only the image that it read last, for images are large.
type imageReader struct {
	runner *runner
	id     string
	image  *judge.Image
}

// read returns nil if no engine that could run the cell holds its image and can
// show its files. It builds and pulls nothing.
func (reader *imageReader) read(j *job, cell results.Cell) (*judge.Image, error) {
	r, name := reader.runner, j.plan.Settings.Image
	if name == matrix.HostImage {
		return nil, nil
	}
	hosts, _ := r.pool.For(j.plan) // With no host there is no image.
	for _, h := range hosts {
		if cell.Host != "" && cell.Host != h.Name {
			continue
		}
		opened, info, _ := h.Open(r.ctx) // The cell's own checks tell of a host that cannot be reached.
		store, isStore := opened.(images.Store)
		exporter, exports := opened.(engine.Exporter)
		if !isStore || !exports {
			continue
		}
		options := info.ImageOptions()
		options.HeldOnly = true
		held, err := images.NewResolver(store, options).Resolve(r.ctx, images.Request{Plan: j.plan, Pin: cmp.Or(cell.ImageDigest, j.pin)})
		switch {
		case errors.Is(err, images.ErrNotFound), err != nil && cell.Host == "":
			continue
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case held.ID != reader.id:
			done := r.showIfSlow(auditProbe, "reading the image "+name)
			files, err := contents.ReadImage(r.ctx, exporter, held.ID, "")
			if done(); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			reader.id, reader.image = held.ID, judge.NewImage(files)
		}
		return reader.image, nil
	}
	return nil, nil
}
