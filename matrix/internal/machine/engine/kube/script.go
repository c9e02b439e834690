package kube

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/shell"
	"github.com/gpumatrix/gpumatrix/probes"
)

// Script writes the kubectl commands that start a cell's pod as Start does. The
// pod's own agent stays idle, and a second one beside it runs the checks.
func Script(s *shell.Script, spec engine.Spec) error {
	if spec.Placement == nil {
		return errors.New("this run does not say where in the cluster its cells went; run the cell again")
	}
	name := "gpumatrix-script-" + spec.Cell
	objects, err := scriptObjects(name, spec)
	if err != nil {
		return err
	}
	s.File("pod.json", objects)
	var staged strings.Builder
	staged.WriteString(stagedPrograms)
	for i, mount := range spec.Mounts {
		s.Copy(mount.Source, stagedMount(i))
		staged.WriteString(" " + stagedMount(i))
	}
	kubectl := shell.Command{"kubectl"}
	kubectl.Option("--context", spec.Placement.Context)
	kubectl.Option("--namespace", spec.Placement.Namespace)
	s.Line(`cluster() { %s "$@"; }`, strings.Join(kubectl, " "))
	s.Line(`cluster create --filename "$work/pod.json" >&2`)
	s.Line(`trap 'cluster delete --filename "$work/pod.json" >&2; rm -rf "$work"' EXIT`)
	wait := "cluster wait --timeout " + defaultWait.String() + " pod/" + name
	s.Line(`%s --for 'jsonpath={.status.initContainerStatuses[0].state.running.startedAt}' >&2`, wait)
	s.Line(`{ cat "$work/bin/%s"; tar -C "$work" -cf - %s; } | cluster attach --quiet --stdin --container %s %s`, probes.AgentFile, staged.String(), loadContainer, name)
	s.Line("%s --for condition=Ready >&2", wait)
	s.Run(shell.Command{"cluster exec --stdin --container " + cellContainer + " " + name + " -- " + shell.Replay})
	return nil
}

// scriptObjects returns the pod and its loader as JSON. They have none of a
// run's labels, or the next run would take them for leftovers.
func scriptObjects(name string, spec engine.Spec) ([]byte, error) {
	at := spec.Placement
	e := &Engine{arch: spec.Arch, options: matrix.Cluster{RuntimeClass: at.RuntimeClass, Tolerations: at.Tolerations, PullSecrets: at.PullSecrets}}
	// A user cannot set this variable on a cluster, so the passthrough did.
	if visible := spec.Env[nvidiaVisible]; visible != nil {
		spec.Env, spec.Access.Env = maps.Clone(spec.Env), map[string]string{nvidiaVisible: *visible}
		delete(spec.Env, nvidiaVisible)
	}
	job, err := e.job(name, spec)
	if err != nil {
		return nil, err
	}
	agent, err := os.Stat(filepath.Join(spec.Programs.Dir, probes.AgentFile))
	if err != nil {
		return nil, err
	}
	kind := func(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }
	named := metav1.ObjectMeta{Name: name}
	return json.MarshalIndent(map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{
		corev1.ConfigMap{TypeMeta: kind("ConfigMap"), ObjectMeta: named, BinaryData: map[string][]byte{loaderFile: loader(spec.Arch, agent.Size())}},
		corev1.Pod{TypeMeta: kind("Pod"), ObjectMeta: named, Spec: job.Spec.Template.Spec},
	}}, "", "  ")
}
