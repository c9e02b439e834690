package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// exitKilled is the status of a container that SIGKILL ended.
const exitKilled = 137

// hopeless holds the reasons for waiting that time will not mend.
var hopeless = []string{"InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError"}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	if pod == nil {
		return nil
	}
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range statuses(pod) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// disruption says, in the cluster's words, why it has taken a pod away.
func disruption(pod *corev1.Pod, gone bool) error {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			return fmt.Errorf("the pod was evicted: %s", words(c.Reason, c.Message))
		}
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return fmt.Errorf("the pod failed: %s", words(pod.Status.Reason, pod.Status.Message))
	case gone || pod.DeletionTimestamp != nil:
		return errors.New("the pod was deleted")
	}
	return nil
}

// failure says why a pod's containers will do no more, or returns nil.
func failure(pod *corev1.Pod) error {
	for _, status := range statuses(pod) {
		waiting, ended := status.State.Waiting, status.State.Terminated
		switch {
		case waiting != nil && (slices.Contains(hopeless, waiting.Reason) || isRefusal(waiting)):
			return errors.New(words(waiting.Reason, waiting.Message))
		case ended == nil || ended.ExitCode == 0 && status.Name == loadContainer:
		// The reason alone is also given for a probe that was killed earlier.
		case ended.Reason == "OOMKilled" && ended.ExitCode == exitKilled:
			return engine.ErrOutOfMemory
		default:
			return fmt.Errorf("container %q ended with status %d: %s", status.Name, ended.ExitCode, words(ended.Reason, ended.Message))
		}
	}
	return nil
}

// refusals are a registry's last word. The kubelet may get past any other trouble.
var refusals = []string{"not found", "manifest unknown", "unauthorized", "denied", "forbidden", "authorization failed", "no match for platform"}

func isRefusal(waiting *corev1.ContainerStateWaiting) bool {
	message := strings.ToLower(waiting.Message)
	return (waiting.Reason == "ErrImagePull" || waiting.Reason == "ImagePullBackOff") &&
		slices.ContainsFunc(refusals, func(refusal string) bool { return strings.Contains(message, refusal) })
}

// unscheduled returns the scheduler's complaint about a pod that has no node.
func unscheduled(pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			message, _, _ := strings.Cut(cmp.Or(c.Message, c.Reason), " preemption:")
			return strings.TrimSuffix(strings.TrimSuffix(message, ","), " no new claims to deallocate")
		}
	}
	return ""
}

func words(reason, message string) string {
	return strings.TrimSuffix(reason+": "+strings.TrimSpace(message), ": ")
}

// overdue says why a pod, which may be nil, has not started in time.
func (e *Engine) overdue(ctx context.Context, job string, pod *corev1.Pod) error {
	if complaint := unscheduled(pod); complaint != "" {
		return fmt.Errorf("%w within %s: %s", engine.ErrUnscheduled, e.options.Wait, complaint)
	}
	subject, why := job, "the cluster gave no reason"
	if pod != nil {
		subject = pod.Name
	}
	var events corev1.EventList
	err := e.call(ctx, e.on(e.core.Get(), "events").Param("fieldSelector", "involvedObject.name="+subject), &events)
	if errors.Is(err, engine.ErrLost) {
		return err
	}
	if len(events.Items) > 0 {
		latest := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
		why = words(latest.Reason, latest.Message)
	}
	for _, status := range statuses(pod) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
			why = words(waiting.Reason, waiting.Message)
		}
	}
	return fmt.Errorf("the pod did not start within %s: %s", e.options.Wait, why)
}
