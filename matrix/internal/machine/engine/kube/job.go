package kube

import (
	"path"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/owner"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/probes"
)

// The containers of a pod, and what they find where.
const (
	loadContainer = "load"
	cellContainer = "cell"

	loaderDir  = "/.gpumatrix/loader"
	loaderFile = "loader"
	stageDir   = "/.gpumatrix/stage"
	// stagedPrograms is the folder under stageDir that becomes engine.ProgramsDir.
	stagedPrograms = "bin"
)

// engineLabel selects the pods of one Engine, for its watch.
const engineLabel = "gpumatrix.engine"

// endedJobSeconds is how long a Job that nobody deletes stays after its end.
const endedJobSeconds = 5

const nvidiaVisible = "NVIDIA_VISIBLE_DEVICES"

var pullPolicies = map[images.PullPolicy]corev1.PullPolicy{
	"": corev1.PullIfNotPresent, images.PullMissing: corev1.PullIfNotPresent, images.PullAlways: corev1.PullAlways, images.PullNever: corev1.PullNever,
}

func cannot(what string) error {
	return &engine.CannotEnforce{Engine: matrix.Kubernetes, Setting: what}
}

func stagedMount(index int) string { return "mount" + strconv.Itoa(index) }

// job returns the Job for a cell. Its ConfigMap has the same name.
func (e *Engine) job(name string, spec engine.Spec) (*batchv1.Job, error) {
	if name := setting.Unenforced(spec.Launch, Abilities.Enforces); name != "" {
		return nil, cannot(name)
	}
	cell, err := cellOf(spec)
	if err != nil {
		return nil, err
	}
	if spec.Network == "none" {
		return nil, cannot("network: none")
	}
	pod := corev1.PodSpec{
		InitContainers: []corev1.Container{loaderOf(cell)},
		Containers:     []corev1.Container{cell},
		Volumes:        volumes(name, spec.Shm),
		RestartPolicy:  corev1.RestartPolicyNever,
		HostNetwork:    spec.Network == "host",
		HostIPC:        spec.IPC == "host",
		NodeSelector:   map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: e.architecture()},
		Affinity:       affinity(spec.Access.Nodes),

		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		// The agent takes no notice of SIGTERM.
		TerminationGracePeriodSeconds: new(int64(1)),
	}
	e.applyOptions(&pod, spec.Access.Resource)
	labels := map[string]string{engine.OwnerLabel: string(owner.Self()) + ownerSuffix, engineLabel: e.id, engine.CellLabel: spec.Cell}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: batchv1.JobSpec{
			BackoffLimit:            new(int32(0)),
			ActiveDeadlineSeconds:   new(int64(leaseTerm.Seconds())),
			TTLSecondsAfterFinished: new(int32(endedJobSeconds)),
			Template:                corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
		},
	}, nil
}

func (e *Engine) applyOptions(pod *corev1.PodSpec, gpuResource string) {
	if gpuResource != "" {
		pod.Tolerations = []corev1.Toleration{toleration(gpuResource + ":NoSchedule")}
		// A cell with no GPU may land on a node that lacks the runtime.
		if e.options.RuntimeClass != "" {
			pod.RuntimeClassName = &e.options.RuntimeClass
		}
	}
	for _, taint := range e.options.Tolerations {
		pod.Tolerations = append(pod.Tolerations, toleration(taint))
	}
	for _, name := range e.options.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
}

// toleration reads KEY[=VALUE][:EFFECT].
func toleration(taint string) corev1.Toleration {
	pair, effect, _ := strings.Cut(taint, ":")
	key, value, hasValue := strings.Cut(pair, "=")
	t := corev1.Toleration{Key: key, Value: value, Effect: corev1.TaintEffect(effect), Operator: corev1.TolerationOpExists}
	if hasValue {
		t.Operator = corev1.TolerationOpEqual
	}
	return t
}

func volumes(name string, shm int64) []corev1.Volume {
	all := []corev1.Volume{
		{Name: "loader", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: name}, DefaultMode: new(int32(0o555)),
		}}},
		{Name: "stage", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}
	if shm == 0 {
		return all
	}
	inMemory := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: resource.NewQuantity(shm, resource.BinarySI)}
	return append(all, corev1.Volume{Name: "shm", VolumeSource: corev1.VolumeSource{EmptyDir: inMemory}})
}

func cellOf(spec engine.Spec) (c corev1.Container, err error) {
	c = corev1.Container{
		Name: cellContainer, Image: spec.Image, ImagePullPolicy: pullPolicies[spec.Pull],
		Command: []string{engine.AgentPath, engine.ScratchDir}, WorkingDir: spec.Workdir,
		// The agent exits when its input closes, so a killed CLI ends the Job.
		Stdin: true, StdinOnce: true,
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{}},
	}
	if spec.Memory > 0 {
		c.Resources.Limits[corev1.ResourceMemory] = *resource.NewQuantity(spec.Memory, resource.BinarySI)
	}
	if spec.Access.Resource != "" {
		c.Resources.Limits[corev1.ResourceName(spec.Access.Resource)] = *resource.NewQuantity(int64(max(spec.Access.Count, 1)), resource.DecimalSI)
	}
	if c.Env, err = variables(spec); err != nil {
		return c, err
	}
	if c.SecurityContext, err = securityOf(spec); err != nil {
		return c, err
	}
	c.VolumeMounts, err = mounts(spec)
	return c, err
}

// loaderOf returns the container that fills the cell's volumes.
func loaderOf(cell corev1.Container) corev1.Container {
	c := corev1.Container{
		Name: loadContainer, Image: cell.Image, ImagePullPolicy: cell.ImagePullPolicy, SecurityContext: cell.SecurityContext,
		Command: []string{path.Join(loaderDir, loaderFile), path.Join(stageDir, probes.AgentFile), probes.UnpackCommand, stageDir},
		Stdin:   true, StdinOnce: true,
		// It asks for no GPU, but CUDA images preset "all" and NVIDIA's runtime would obey.
		Env:                      []corev1.EnvVar{{Name: nvidiaVisible, Value: "void"}},
		VolumeMounts:             []corev1.VolumeMount{{Name: "loader", MountPath: loaderDir}, {Name: "stage", MountPath: stageDir}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	// A quota on memory wants a limit on every container.
	if memory, ok := cell.Resources.Limits[corev1.ResourceMemory]; ok {
		c.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: memory}
	}
	return c
}

// variables leaves the removal of the image's variables to the agent.
func variables(spec engine.Spec) ([]corev1.EnvVar, error) {
	// It is how the device plugin hands over a GPU, and would take one behind its back.
	if _, written := spec.Env[nvidiaVisible]; written {
		return nil, cannot("env." + nvidiaVisible)
	}
	var env []corev1.EnvVar
	set, _ := spec.Environ()
	for _, pair := range set {
		name, value, _ := strings.Cut(pair, "=")
		// Kubernetes would expand $(NAME).
		env = append(env, corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")})
	}
	return env, nil
}

func mounts(spec engine.Spec) ([]corev1.VolumeMount, error) {
	all := []corev1.VolumeMount{
		{Name: "stage", SubPath: stagedPrograms, MountPath: engine.ProgramsDir, ReadOnly: true},
		{Name: "scratch", MountPath: engine.ScratchDir},
	}
	if spec.Shm > 0 {
		all = append(all, corev1.VolumeMount{Name: "shm", MountPath: "/dev/shm"})
	}
	for i, m := range spec.Mounts {
		if m.Mode == engine.ReadWrite {
			return nil, cannot("an rw mount; use :copy")
		}
		all = append(all, corev1.VolumeMount{Name: "stage", SubPath: stagedMount(i), MountPath: m.Target, ReadOnly: m.Mode == engine.ReadOnly})
	}
	return all, nil
}
