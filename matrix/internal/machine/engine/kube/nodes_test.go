package kube

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestAStockGKENode(t *testing.T) {
	for accelerator, want := range map[string]string{"nvidia-tesla-a100": "NVIDIA A100-SXM4-40GB sm_80", "nvidia-rtx-pro-6000": "nvidia rtx pro 6000 "} {
		var node corev1.Node
		node.Labels = map[string]string{corev1.LabelHostname: "gke-1", "cloud.google.com/gke-accelerator": accelerator}
		node.Annotations = map[string]string{"cloud.google.com/cuda.driver-version.full": "580.126.20"}
		node.Status.Capacity = corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")}
		n := describeNode(node, "")
		if got := n.Model.Value + " " + n.Arch.Value; got != want || n.Model.Labels["cloud.google.com/gke-accelerator"] != accelerator {
			t.Errorf("%s is %q, selected by %v", accelerator, got, n.Model.Labels)
		}
		if got := fmt.Sprint(n.Driver); got != "{580.126.20 map[kubernetes.io/hostname:gke-1]}" {
			t.Errorf("the driver is %s", got)
		}
	}
}
