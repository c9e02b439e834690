package kube

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
	"github.com/gpumatrix/gpumatrix/probes"
)

// Start implements engine.Engine.
func (e *Engine) Start(ctx context.Context, spec engine.Spec) (engine.Container, error) {
	job, err := e.job("gpumatrix-"+spec.Cell+"-"+randomName(), spec)
	if err != nil {
		return nil, err
	}
	c := newCellJob(e, job.Name)
	if c.unfollow, err = e.follow(ctx, c); err != nil {
		c.end(err)
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { c.end(ctx.Err()) })()
	if err := c.start(job, spec); err != nil {
		_ = c.Close() // The Job's deadline takes what is left.
		return nil, err
	}
	return c, nil
}

func (c *cellJob) start(job *batchv1.Job, spec engine.Spec) error {
	agent, err := os.ReadFile(filepath.Join(spec.Programs.Dir, probes.AgentFile))
	if err != nil {
		return err
	}
	if err := c.create(job, loader(c.engine.architecture(), int64(len(agent)))); err != nil {
		return err
	}
	go c.engine.renew(c.alive, c.name)
	if err := c.await(loadContainer); err != nil {
		return err
	}
	c.release = c.engine.queue.enter()
	if err := c.load(agent, spec); err != nil {
		return err
	}
	if err := c.await(cellContainer); err != nil {
		return err
	}
	c.connect()
	return nil
}

// create makes the Job first, so that the ConfigMap never exists without an owner.
func (c *cellJob) create(job *batchv1.Job, program []byte) error {
	// A request that is cut short may yet create the Job, after its removal.
	e, ctx := c.engine, context.WithoutCancel(c.alive)
	if err := e.call(ctx, e.on(e.batch.Post(), "jobs").Body(job), job); err != nil {
		return err
	}
	owners := []metav1.OwnerReference{{APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job", Name: job.Name, UID: job.UID}}
	return e.call(ctx, e.on(e.core.Post(), "configmaps").Body(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: job.Name, Labels: job.Labels, OwnerReferences: owners},
		Immutable:  new(true), BinaryData: map[string][]byte{loaderFile: program},
	}), nil)
}

// await returns once one of the pod's containers is running.
func (c *cellJob) await(container string) error {
	e := c.engine
	deadline := time.NewTicker(e.options.Wait)
	defer deadline.Stop()
	for {
		pod, changed := c.latest()
		if err := cmp.Or(context.Cause(c.alive), failure(pod)); err != nil || statusOf(pod, container).State.Running != nil {
			return err
		}
		select {
		case <-changed:
		case <-c.alive.Done():
		case <-deadline.C:
			// It may be waiting for no more than its turn.
			if !strings.Contains(unscheduled(pod), "Insufficient") || !e.queue.movedWithin(e.options.Wait) {
				return e.overdue(c.alive, c.name, pod)
			}
		}
	}
}

// load sends the agent to the loader, and all other files to that agent.
func (c *cellJob) load(agent []byte, spec engine.Spec) error {
	var attachErr error
	err := tree.Stream(filesOf(c.alive, spec), func(archive io.Reader) error {
		attachErr = c.attach(loadContainer, io.MultiReader(bytes.NewReader(agent), archive), io.Discard)
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot copy the cell's files to the cluster: %w", err)
	}
	if attachErr != nil {
		return c.whyEnded(attachErr)
	}
	return nil
}

// filesOf packs what a cell's volume mounts show.
func filesOf(ctx context.Context, spec engine.Spec) func(*tar.Writer) error {
	return func(archive *tar.Writer) error {
		for i, m := range spec.Mounts {
			var err error
			if m.Mode == engine.Copy {
				err = spec.Snapshots.Use(ctx, m.Source, func(s *snapshot.Snapshot) error { return s.Pack(archive, stagedMount(i)) })
			} else {
				err = tree.Pack(archive, m.Source, stagedMount(i), false, nil)
			}
			if err != nil {
				return err
			}
		}
		return tree.Pack(archive, spec.Programs.Dir, stagedPrograms, false, nil)
	}
}

// A queue knows whether this run's own cells are what fills the cluster.
type queue struct {
	mu      sync.Mutex
	running int
	left    time.Time
}

func (q *queue) enter() (leave func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running++
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.running--
		q.left = time.Now()
	}
}

func (q *queue) movedWithin(d time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.running > 0 || time.Since(q.left) < d
}
