// Package audit says where a release cannot work, from its files alone. It runs
// nothing, so it can speak against a target but never for one.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// Options name the targets, which are the product of the GPUs, the drivers and
// the systems. With none, they are all the architectures that the tables know.
type Options struct {
	// GPUs holds architectures or the names of products, and Drivers holds
	// versions of NVIDIA's driver.
	GPUs, Drivers []string
	// Systems holds names such as "ubuntu 22.04". Images holds further systems,
	// as images of this machine's engine.
	Systems, Images []string
	// Baseline holds the files of an earlier release.
	Baseline []string
}

// A Report is the outcome of an audit. As JSON, it is what the command prints.
type Report struct {
	release *judge.Release
	// named means that the targets are the user's.
	named   bool
	targets []judged
	// compared means that there is a baseline, and lost holds what it alone reached.
	compared bool
	lost     []loss
}

type judged struct {
	judge.Target
	judge.Finding
}

// Files audits libraries, programs, folders, wheels, conda and Debian packages
// and archives. With no names, it audits the images' own files.
func Files(ctx context.Context, names []string, options Options) (*Report, error) {
	if err := options.check(names); err != nil {
		return nil, err
	}
	r := &Report{compared: len(options.Baseline) > 0}
	var baseline *judge.Release
	var err error
	if len(names) > 0 {
		r.release, err = judge.Read(ctx, names)
	}
	if err == nil && r.compared {
		baseline, err = judge.Read(ctx, options.Baseline)
	}
	if err != nil {
		return nil, err
	}
	images, err := readImages(ctx, options.Images)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		for _, image := range images {
			if image.Damage != nil {
				return nil, image.Damage
			}
		}
		r.release, images = judge.NewRelease(images...), nil
	}
	targets := options.targets(images)
	if r.named = targets[0] != (judge.Target{}); r.compared {
		r.lost = compare(baseline, r.release, targets)
	}
	if !r.named {
		targets = onEveryGPU(judge.Target{})
	}
	for _, target := range targets {
		r.targets = append(r.targets, judged{target, r.release.Judge(target)})
	}
	return r, nil
}

// Failed reports whether a target that was named cannot work, or the baseline
// reached one that the files do not.
func (r *Report) Failed() bool {
	return len(r.lost) > 0 || r.named && slices.ContainsFunc(r.targets, func(t judged) bool { return t.Verdict == judge.Cannot })
}

func (o Options) check(names []string) error {
	if len(names) == 0 && len(o.Images) == 0 {
		return errors.New("name a file, a folder or an image to audit")
	}
	// An unset variable in a script must not turn a gate off.
	if slices.ContainsFunc(slices.Concat(o.GPUs, o.Drivers, o.Systems, o.Images), func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return errors.New("the name of a GPU, a driver, a system or an image is empty")
	}
	for _, driver := range o.Drivers {
		if _, err := version.ParseConstraint(driver); err != nil {
			return fmt.Errorf("driver: %w", err)
		}
	}
	return nil
}

// targets returns one empty target if none is named.
func (o Options) targets(images []*contents.Package) (targets []judge.Target) {
	var systems []judge.Target
	for _, name := range o.Systems {
		systems = append(systems, judge.Target{OS: name})
	}
	for _, image := range images {
		systems = append(systems, judge.Target{OS: image.Name, Image: judge.NewImage(image)})
	}
	for _, gpu := range orAny(o.GPUs) {
		for _, driver := range orAny(o.Drivers) {
			for _, target := range orAny(systems) {
				target.GPU, target.Driver = gpu, driver
				targets = append(targets, target)
			}
		}
	}
	return targets
}

func orAny[T any](values []T) []T {
	if len(values) == 0 {
		return make([]T, 1)
	}
	return values
}

func onEveryGPU(target judge.Target) (targets []judge.Target) {
	for _, gpu := range compat.GPUs() {
		target.GPU = gpu.Arch
		targets = append(targets, target)
	}
	return targets
}

func readImages(ctx context.Context, refs []string) (images []*contents.Package, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	e, err := connect.Open(ctx, matrix.Host{})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	for _, ref := range refs {
		// The default engine is Docker or Podman, and both export.
		image, err := contents.ReadImage(ctx, e.(engine.Exporter), ref, ref)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ref, err)
		}
		images = append(images, image)
	}
	return images, nil
}
