package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

// fingerprints hash what goes into a run's cells, their images aside. That tells
// a resumed run what has changed, and a merge what is the same.
type fingerprints struct {
	version, subject, dir string
	// workTree is the result of gitWorkTree for the matrix's folder.
	workTree func() string
	files    *fileHasher
}

// newFingerprints reads no file yet.
func newFingerprints(ctx context.Context, m *matrix.Matrix, jobs []*job, options Options) *fingerprints {
	var writable []string
	for _, j := range jobs {
		for _, mount := range j.plan.Mounts {
			if mount.Mode == matrix.ReadWrite {
				writable = append(writable, mount.Source)
			}
		}
	}
	slices.Sort(writable)
	return &fingerprints{
		version: options.Version, subject: options.Subject, dir: m.Dir,
		workTree: sync.OnceValue(func() string { return gitWorkTree(ctx, m.Dir) }),
		files:    newFileHasher(ctx, options.Out, slices.Compact(writable)),
	}
}

// of returns the Inputs of a cell. Uncommitted changes count only where the cell
// can see them, so that editing one mounted folder does not repeat every cell.
func (f *fingerprints) of(j *job) string {
	commit, dirty := strings.CutSuffix(f.subject, dirtySuffix)
	parts := []any{f.version, commit, dirty && j.plan.Settings.Image == matrix.HostImage, j.plan}
	if usesWorkTree(j.plan) {
		parts = append(parts, f.workTree())
	}
	for _, mount := range j.plan.Mounts {
		parts = append(parts, f.files.hash(mount).inputs)
	}
	return hashOf(parts...)
}

// stamp gives every job its fingerprint, selected or not, before any cell has
// had the chance to write to a mount.
func (f *fingerprints) stamp(jobs []*job) {
	for _, j := range jobs {
		j.fingerprint = f.fingerprint(j.plan)
	}
}

func (f *fingerprints) fingerprint(plan matrix.Plan) results.Fingerprint {
	test, dirty := hashOfTest(plan), strings.HasSuffix(f.subject, dirtySuffix)
	source, build := []string{test}, []string{test, f.subject}
	if dirty {
		build = append(build, f.workTree())
	}
	if dirty || usesWorkTree(plan) {
		source = append(source, f.workTree())
	}
	if usesWorkTree(plan) {
		// Such a cell may also read what git ignores, such as a compiled binary.
		project := f.files.hash(matrix.Mount{Source: f.dir, Mode: matrix.ReadWrite})
		build = append(build, hashOf(f.workTree()), project.all)
	}
	for _, mount := range plan.Mounts {
		files := f.files.hash(mount)
		source, build = append(source, files.source), append(build, files.all)
	}
	// An empty part is unknown, and so then is the whole.
	ifKnown := func(parts []string) string {
		if slices.Contains(parts, "") {
			return ""
		}
		return hashOf(parts)
	}
	return results.Fingerprint{Test: test, Source: ifKnown(source), Build: ifKnown(build)}
}

// recipePaths matches the paths of this machine in a recipe's JSON.
var recipePaths = regexp.MustCompile(`"(Source|Path|Context)":"(\\.|[^"\\])*"`)

// hashOfTest leaves out the paths of this machine, which differ between
// checkouts, and optional, which only says how the result counts.
func hashOfTest(plan matrix.Plan) string {
	recipe, _ := json.Marshal(plan.Recipe) // A recipe holds nothing that JSON cannot.
	plan.Recipe, plan.Settings.Optional, plan.Mounts = nil, false, slices.Clone(plan.Mounts)
	for i := range plan.Mounts {
		plan.Mounts[i].Source = ""
	}
	return hashOf(plan, string(recipePaths.ReplaceAll(recipe, nil)))
}

func hashOf(parts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(parts) // A plan holds nothing that JSON cannot.
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}
