package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tail"
)

const (
	// newsLimit is how long the kubelet may take to report a container's end.
	newsLimit = 30 * time.Second
	// removeLimit keeps a cluster that has gone silent from holding up the end of a run.
	removeLimit = 15 * time.Second
)

// A cellJob is one Job, and the attachment to its agent.
type cellJob struct {
	engine *Engine
	name   string
	// alive ends when the cell is closed or the cluster takes its pod away.
	alive context.Context
	end   context.CancelCauseFunc

	mu  sync.Mutex
	pod *corev1.Pod
	// changed is closed and replaced with each new state of the pod.
	changed chan struct{}

	io.Reader
	io.Writer
	stderr tail.Buffer

	unfollow, release func()
	closing           sync.Once
}

func newCellJob(e *Engine, name string) *cellJob {
	c := &cellJob{engine: e, name: name, changed: make(chan struct{}), release: func() {}}
	c.alive, c.end = context.WithCancelCause(e.alive)
	return c
}

// see takes note of a pod's new state. Only a Job's first pod counts.
func (c *cellJob) see(pod *corev1.Pod, gone bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pod != nil && c.pod.UID != pod.UID {
		return
	}
	// A pod that had failed is deleted in the ordinary course of things.
	if err := disruption(pod, gone); err != nil {
		c.end(cmp.Or(failure(c.pod), err))
	}
	close(c.changed)
	c.pod, c.changed = pod, make(chan struct{})
}

// latest returns the pod, which is nil until the Job has one.
func (c *cellJob) latest() (pod *corev1.Pod, changed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pod, c.changed
}

// attach joins a container's streams until it or the cell ends.
func (c *cellJob) attach(container string, in io.Reader, out io.Writer) error {
	e := c.engine
	pod, _ := c.latest()
	options := &corev1.PodAttachOptions{Container: container, Stdin: true, Stdout: true, Stderr: true}
	address := e.on(e.core.Post(), "pods").Name(pod.Name).SubResource("attach").VersionedParams(options, e.parameters).URL()
	modern, modernErr := remotecommand.NewWebSocketExecutor(e.config, http.MethodGet, address.String())
	legacy, legacyErr := remotecommand.NewSPDYExecutor(e.config, http.MethodPost, address)
	if err := cmp.Or(modernErr, legacyErr); err != nil {
		return err
	}
	either, err := remotecommand.NewFallbackExecutor(modern, legacy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	return either.StreamWithContext(c.alive, remotecommand.StreamOptions{Stdin: in, Stdout: out, Stderr: &c.stderr})
}

// connect attaches to the agent. Reads and writes then end with the cluster's
// reason for the end of the attachment.
func (c *cellJob) connect() {
	agentIn, toAgent := io.Pipe()
	fromAgent, agentOut := io.Pipe()
	c.Reader, c.Writer = fromAgent, toAgent
	context.AfterFunc(c.alive, func() {
		agentOut.CloseWithError(context.Cause(c.alive))
		agentIn.CloseWithError(context.Cause(c.alive))
	})
	go func() { c.end(c.whyEnded(c.attach(cellContainer, agentIn, agentOut))) }()
}

// whyEnded waits for the pod's state to explain the end of an attachment, whose
// own error may be nil.
func (c *cellJob) whyEnded(attachErr error) error {
	for deadline := time.After(newsLimit); ; {
		pod, changed := c.latest()
		if err := cmp.Or(context.Cause(c.alive), failure(pod)); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-c.alive.Done():
		case <-deadline:
			if err := c.engine.call(c.alive, c.engine.ownPods(), nil); errors.Is(err, engine.ErrLost) {
				return err
			}
			return fmt.Errorf("the attachment to pod %s ended: %w", pod.Name, cmp.Or(attachErr, io.ErrUnexpectedEOF))
		}
	}
}

func (c *cellJob) Stderr() string { return c.stderr.String() }

// ImageDigest implements engine.Identified.
func (c *cellJob) ImageDigest() string {
	pod, _ := c.latest()
	id := statusOf(pod, cellContainer).ImageID
	if _, rest, ok := strings.Cut(id, "://"); ok {
		id = rest
	}
	// Other engines record Docker Hub's images by their short names.
	if short, ok := strings.CutPrefix(id, "docker.io/"); ok {
		return strings.TrimPrefix(short, "library/")
	}
	return id
}

func (c *cellJob) Close() (err error) {
	c.closing.Do(func() {
		c.end(errors.New("the cell was closed"))
		c.unfollow()
		c.release()
		ctx, cancel := context.WithTimeout(context.Background(), removeLimit)
		defer cancel()
		err = c.engine.remove(ctx, c.name)
	})
	return err
}
