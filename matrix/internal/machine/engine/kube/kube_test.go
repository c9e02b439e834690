package kube

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestOpenSaysWhatToDo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBECONFIG", file)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	if _, err := Open(matrix.Host{}); err == nil || !strings.Contains(err.Error(), "set KUBECONFIG") {
		t.Errorf("with no file: %v", err)
	}
	testbed.Must(t, os.WriteFile(file, []byte("{apiVersion: v1, kind: Config, clusters: [{name: a, cluster: {server: 'https://a.invalid'}}]}"), 0o600))
	if _, err := Open(matrix.Host{Context: "gpu"}); err == nil || !strings.Contains(err.Error(), "gpu") {
		t.Errorf("with no such context: %v", err)
	}
}

func TestNodesAreReadFromTheirLabels(t *testing.T) {
	node := func(arch, gpu string, labels map[string]string) corev1.Node {
		return corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: arch},
			Capacity: corev1.ResourceList{corev1.ResourceName(gpu): resource.MustParse("2")},
		}}
	}
	nodes := []corev1.Node{
		node("amd64", "nvidia.com/gpu.shared", map[string]string{
			"nvidia.com/gpu.product": "Tesla-T4-SHARED", "nvidia.com/gpu.compute.major": "7", "nvidia.com/gpu.compute.minor": "5",
			"nvidia.com/cuda.driver.major": "535", "nvidia.com/cuda.driver.minor": "104", "nvidia.com/cuda.driver.rev": "05",
		}),
		node("amd64", "amd.com/gpu", map[string]string{"amd.com/gpu.product-name": "AMD_Instinct_MI210"}),
		node("arm64", "nvidia.com/gpu", nil),
		node("amd64", "cpu", nil),
	}
	var got []string
	for _, n := range describeNodes(nodes, commonArch(nodes), "amd.com/gpu") {
		got = append(got, strings.Join([]string{n.Resource, n.Model.Value, n.Arch.Value, n.Driver.Value}, "|"))
	}
	want := []string{"nvidia.com/gpu.shared|Tesla T4|sm_75|535.104.05", "amd.com/gpu|AMD Instinct MI210||", "|||", "amd.com/gpu|||"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAModelHasTheDriversName(t *testing.T) {
	for _, name := range []string{"NVIDIA A100-SXM4-80GB", "Tesla V100-PCIE-16GB", "NVIDIA A100 80GB PCIe", "NVIDIA H100 80GB HBM3"} {
		if got := modelName(strings.ReplaceAll(name, " ", "-")); got != name {
			t.Errorf("got %q, want %q", got, name)
		}
	}
}

func TestAGPUJob(t *testing.T) {
	e := &Engine{options: matrix.Cluster{RuntimeClass: "nvidia", Tolerations: []string{"spot", "team=ml:NoExecute"}}}
	job, err := e.job("name", engine.Spec{Access: engine.Access{Resource: "nvidia.com/gpu", Nodes: []engine.Labels{{"a": "1", "b": "2"}, {"a": "3"}}}})
	testbed.Must(t, err)
	pod := job.Spec.Template.Spec
	if gpus := pod.Containers[0].Resources.Limits["nvidia.com/gpu"]; gpus.Value() != 1 || *pod.RuntimeClassName != "nvidia" {
		t.Errorf("the pod is %+v", pod)
	}
	if load, cell := pod.InitContainers[0].Env, pod.Containers[0].Env; len(cell) > 0 || !slices.Contains(load, corev1.EnvVar{Name: nvidiaVisible, Value: "void"}) {
		t.Errorf("the loader, which must see no GPU, has %v, and the cell %v", load, cell)
	}
	terms := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	if len(terms) != 2 || len(terms[0].MatchExpressions) != 2 || terms[1].MatchExpressions[0].Values[0] != "3" {
		t.Errorf("the affinity is %+v", terms)
	}
	want := []corev1.Toleration{
		{Key: "nvidia.com/gpu", Operator: "Exists", Effect: "NoSchedule"},
		{Key: "spot", Operator: "Exists"},
		{Key: "team", Operator: "Equal", Value: "ml", Effect: "NoExecute"},
	}
	if diff := cmp.Diff(want, pod.Tolerations); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAPodCannotEnforce(t *testing.T) {
	for setting, spec := range map[string]engine.Spec{
		"rw mount":    {Launch: results.Launch{Mounts: []results.Mount{{Mode: engine.ReadWrite}}}},
		"user":        {Launch: results.Launch{User: "1000:video"}},
		nvidiaVisible: {Launch: results.Launch{Env: matrix.Env{nvidiaVisible: new("all")}}},
	} {
		_, err := (&Engine{}).job("name", spec)
		if refusal, ok := errors.AsType[*engine.CannotEnforce](err); !ok || !strings.Contains(refusal.Setting, setting) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestAPodThatWentWhileNobodyWatched(t *testing.T) {
	e := &Engine{alive: t.Context()}
	kept, lost := newCellJob(e, "kept"), newCellJob(e, "lost")
	e.pods.cells = map[string]*cellJob{"kept": kept, "lost": lost}
	pod := func(job string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: job + "-1", Labels: map[string]string{batchv1.JobNameLabel: job}}}
	}
	e.pods.replace([]corev1.Pod{pod("kept"), pod("lost")})
	e.pods.replace([]corev1.Pod{pod("kept")})
	if kept.alive.Err() != nil || lost.alive.Err() == nil {
		t.Errorf("the listed pod's cell has %v, and the other %v", kept.alive.Err(), lost.alive.Err())
	}
}

func TestAPodWaitsForTheRunsOwnCells(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &Engine{alive: t.Context(), options: matrix.Cluster{Wait: time.Minute}}
		c := newCellJob(e, "waiting")
		c.see(&corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "1 Insufficient nvidia.com/gpu."},
		}}}, false)
		began := time.Now()
		time.AfterFunc(time.Hour+time.Second, e.queue.enter())
		err := c.await(loadContainer)
		if waited := time.Since(began); !errors.Is(err, engine.ErrUnscheduled) || waited != time.Hour+2*time.Minute {
			t.Errorf("after %s: %v", waited, err)
		}
	})
}

func TestAnAttachmentThatEndsWithItsClusterLosesTheEngine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gone := func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }
		e := &Engine{alive: t.Context(), config: &rest.Config{Host: "cluster.invalid", Transport: &http.Transport{DialContext: gone}}}
		testbed.Must(t, e.makeClients())
		c := newCellJob(e, "cut off")
		c.see(&corev1.Pod{}, false)
		if err := c.whyEnded(nil); !errors.Is(err, engine.ErrLost) {
			t.Errorf("got %v", err)
		}
	})
}
