package images

import (
	"context"
	"fmt"

	"github.com/gpumatrix/gpumatrix/images/internal/cache"
	"github.com/gpumatrix/gpumatrix/images/internal/conda"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// condaStage installs packages on this machine and copies them in, so the
// base image needs neither micromamba nor a network.
func (r *Resolver) condaStage(parent *stage, specs []string) *stage {
	s := newStage(parent, "conda", "conda "+summary(specs), specs)
	s.build = func(ctx context.Context, job job) error {
		base, err := r.survey(ctx, job)
		if err != nil {
			return err
		}
		environment := conda.Environment{Specs: specs, Arch: r.options.Arch, Glibc: base.Glibc}
		entry := r.entry(cache.Key(keyVersion, environment), job, func(dir string) error {
			job.log.progress("solving")
			return environment.Create(ctx, dir, job.log)
		})
		return entry.Use(ctx, func(dir string) error {
			job.log.progress("copying")
			return r.extend(ctx, job, Layer{
				Copy: []matrix.FileCopy{{Source: dir, Target: conda.Prefix}},
				Env:  base.Env(),
				Run:  []string{conda.LinkScript},
			})
		})
	}
	return s
}

// survey finds the base image's glibc by running a script in a build, whose
// image it then removes.
func (r *Resolver) survey(ctx context.Context, parent job) (conda.Base, error) {
	return r.surveys.Do(ctx, parent.base.Content, nil, func(func(string)) (conda.Base, error) {
		survey := job{tag: parent.tag + "-survey", base: parent.base, log: &buildLog{progress: func(string) {}}}
		if err := r.extend(ctx, survey, Layer{Run: []string{conda.SurveyScript}}); err != nil {
			fmt.Fprint(parent.log, survey.log)
			return conda.Base{}, fmt.Errorf("look into the base image, which needs a /bin/sh: %w", err)
		}
		if err := r.store.Remove(context.WithoutCancel(ctx), survey.tag); err != nil {
			return conda.Base{}, err
		}
		return conda.ReadSurvey(survey.log.String())
	})
}
