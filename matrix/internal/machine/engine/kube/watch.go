package kube

import (
	"context"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// A podWatch is the one watch that tells all of an engine's cells of their pods.
type podWatch struct {
	mu      sync.Mutex
	started bool
	// cells is keyed by the name of the Job.
	cells map[string]*cellJob
}

// follow sends a cell the news of its pod, until the returned function is called.
func (e *Engine) follow(ctx context.Context, c *cellJob) (func(), error) {
	w := &e.pods
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.started {
		// The first request is made here so that a refusal reaches the user.
		events, err := e.watchPods("")
		if err != nil {
			return nil, e.explain(ctx, err)
		}
		w.started, w.cells = true, map[string]*cellJob{}
		go e.keepWatching(events)
	}
	w.cells[c.name] = c
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.cells, c.name)
	}, nil
}

func (e *Engine) ownPods() *rest.Request {
	return e.on(e.core.Get(), "pods").Param("labelSelector", engineLabel+"="+e.id)
}

func (e *Engine) watchPods(since string) (watch.Interface, error) {
	return e.ownPods().Param("watch", "true").Param("resourceVersion", since).Watch(e.alive)
}

// keepWatching starts over from a list whenever the server ends the watch.
func (e *Engine) keepWatching(events watch.Interface) {
	for {
		for event := range events.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				e.pods.tell(pod, event.Type == watch.Deleted)
			}
		}
		events.Stop()
		for events = nil; events == nil; events = e.rewatch() {
			if !pause(e.alive, time.Second) {
				return
			}
		}
	}
}

// rewatch returns nil while the cluster is out of reach. Each cell has a deadline.
func (e *Engine) rewatch() watch.Interface {
	var list corev1.PodList
	if e.call(e.alive, e.ownPods(), &list) != nil {
		return nil
	}
	e.pods.replace(list.Items)
	events, err := e.watchPods(list.ResourceVersion)
	if err != nil {
		return nil
	}
	return events
}

func (w *podWatch) tell(pod *corev1.Pod, gone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if c := w.cells[pod.Labels[batchv1.JobNameLabel]]; c != nil {
		c.see(pod, gone)
	}
}

// replace also tells of the pods that went while nobody was watching.
func (w *podWatch) replace(pods []corev1.Pod) {
	listed := map[string]bool{}
	for i := range pods {
		listed[pods[i].Name] = true
		w.tell(&pods[i], false)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.cells {
		if pod, _ := c.latest(); pod != nil && !listed[pod.Name] {
			c.see(pod, true)
		}
	}
}
