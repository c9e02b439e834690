package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/owner"
)

// A Job's deadline is never more than leaseTerm away, and its run keeps moving
// it. So the cluster itself ends a Job whose run died before it could attach.
const (
	leaseTerm    = 3 * time.Minute
	leaseRenewal = 20 * time.Second
)

// ownerSuffix follows an owner in its label: one with no start time ends in a
// dot, as no label may.
const ownerSuffix = "x"

// renew keeps a Job alive until ctx ends.
func (e *Engine) renew(ctx context.Context, job string) {
	for made := time.Now(); pause(ctx, leaseRenewal); {
		patch := fmt.Appendf(nil, `{"spec": {"activeDeadlineSeconds": %.0f}}`, (time.Since(made) + leaseTerm).Seconds())
		// The term allows for many failures.
		_ = e.call(ctx, e.on(e.batch.Patch(types.MergePatchType), "jobs").Name(job).Body(patch), nil)
	}
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// remove deletes a Job, and with it its pod and its ConfigMap.
func (e *Engine) remove(ctx context.Context, job string) error {
	options := &metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if err := e.call(ctx, e.on(e.batch.Delete(), "jobs").Name(job).Body(options), nil); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// Sweep removes the Jobs of this machine's dead runs, without waiting for
// their deadlines.
func (e *Engine) Sweep(ctx context.Context) ([]string, error) {
	var jobs batchv1.JobList
	if err := e.call(ctx, e.on(e.batch.Get(), "jobs").Param("labelSelector", engine.OwnerLabel), &jobs); err != nil {
		return nil, err
	}
	var removed []string
	var problems []error
	for _, job := range jobs.Items {
		if owner.ID(strings.TrimSuffix(job.Labels[engine.OwnerLabel], ownerSuffix)).State() != owner.Dead {
			continue
		}
		if err := e.remove(ctx, job.Name); err != nil {
			problems = append(problems, err)
		} else {
			removed = append(removed, "job "+job.Name)
		}
	}
	return removed, errors.Join(problems...)
}
