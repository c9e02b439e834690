package kube

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

const defaultArch = "amd64"

// A vendor is how one maker's device plugin and node labeller describe a GPU.
type vendor struct {
	name string
	// resources holds the usual names, the preferred first.
	resources []string
	// Each of these holds alternatives: lists of labels whose values, joined,
	// give the fact.
	model, arch, driver [][]string
}

var vendors = []vendor{
	{
		name: "NVIDIA", resources: []string{"nvidia.com/gpu", "nvidia.com/gpu.shared"},
		model: [][]string{{"nvidia.com/gpu.product"}},
		arch:  [][]string{{"nvidia.com/gpu.compute.major", "nvidia.com/gpu.compute.minor"}},
		driver: [][]string{
			{"nvidia.com/cuda.driver-version.full"},
			{"nvidia.com/cuda.driver.major", "nvidia.com/cuda.driver.minor", "nvidia.com/cuda.driver.rev"},
		},
	},
	{
		name: "AMD", resources: []string{"amd.com/gpu"},
		model: [][]string{{"amd.com/gpu.product-name"}}, driver: [][]string{{"amd.com/gpu.driver-version"}},
	},
	{name: "Intel", resources: []string{"gpu.intel.com/xe", "gpu.intel.com/i915"}},
}

func (v vendor) owns(resource string) bool {
	domain, _, _ := strings.Cut(v.resources[0], "/")
	return strings.HasPrefix(resource, domain+"/")
}

// commonArch returns the nodes' architecture if they agree on one.
func commonArch(nodes []corev1.Node) string {
	arch := ""
	for _, node := range nodes {
		if arch = cmp.Or(arch, node.Status.NodeInfo.Architecture); arch != node.Status.NodeInfo.Architecture {
			return defaultArch
		}
	}
	return cmp.Or(arch, defaultArch)
}

// describeNodes takes the resource that the host names, if any, for its vendor.
// It then adds a node of which nothing else is known, since a cluster that
// grows on demand may have none yet.
func describeNodes(nodes []corev1.Node, arch, resource string) []engine.Node {
	var described []engine.Node
	for _, node := range nodes {
		if info := node.Status.NodeInfo; info.OperatingSystem == "linux" && info.Architecture == arch {
			described = append(described, describeNode(node, resource))
		}
	}
	if i := slices.IndexFunc(vendors, func(v vendor) bool { return v.owns(resource) }); i >= 0 {
		described = append(described, engine.Node{Vendor: vendors[i].name, Resource: resource})
	}
	return described
}

var (
	spaced = strings.NewReplacer("-SHARED", "", "-", " ", "_", " ")
	// formFactor has real hyphens around it, as in "NVIDIA A100-SXM4-80GB".
	formFactor = regexp.MustCompile(` (SXM\d|PCIE) `)
)

// modelName restores the driver's name for a GPU from a label, which cannot
// hold spaces. One pattern must match both, since it is read back in the cell.
func modelName(label string) string {
	return formFactor.ReplaceAllString(spaced.Replace(label), "-$1-")
}

func describeNode(node corev1.Node, written string) engine.Node {
	n := engine.Node{Name: read(node, "", [][]string{{corev1.LabelHostname}}), Kernel: node.Status.NodeInfo.KernelVersion}
	for _, v := range vendors {
		resources := v.resources
		if v.owns(written) {
			resources = []string{written}
		}
		for _, resource := range resources {
			amount := node.Status.Capacity[corev1.ResourceName(resource)]
			if amount.IsZero() {
				continue
			}
			n.Vendor, n.Resource, n.GPUs = v.name, resource, int(amount.Value())
			n.Model, n.Arch, n.Driver = read(node, "", v.model), read(node, "", v.arch), read(node, ".", v.driver)
			if n.Model.Value = modelName(n.Model.Value); n.Arch.Value != "" {
				n.Arch.Value = "sm_" + n.Arch.Value
			}
			fillFromGKE(&n, node)
			return n
		}
	}
	return n
}

// gkeModels gives the driver's name and the architecture for GKE's names of GPUs.
var gkeModels = map[string][2]string{
	"nvidia-tesla-p4":       {"Tesla P4", "sm_61"},
	"nvidia-tesla-p100":     {"Tesla P100-PCIE-16GB", "sm_60"},
	"nvidia-tesla-v100":     {"Tesla V100-SXM2-16GB", "sm_70"},
	"nvidia-tesla-t4":       {"Tesla T4", "sm_75"},
	"nvidia-tesla-a100":     {"NVIDIA A100-SXM4-40GB", "sm_80"},
	"nvidia-a100-80gb":      {"NVIDIA A100-SXM4-80GB", "sm_80"},
	"nvidia-l4":             {"NVIDIA L4", "sm_89"},
	"nvidia-h100-80gb":      {"NVIDIA H100 80GB HBM3", "sm_90"},
	"nvidia-h100-mega-80gb": {"NVIDIA H100 80GB HBM3", "sm_90"},
	"nvidia-h200-141gb":     {"NVIDIA H200", "sm_90"},
	"nvidia-b200":           {"NVIDIA B200", "sm_100"},
	"nvidia-gb200":          {"NVIDIA GB200", "sm_100"},
}

// fillFromGKE uses what GKE itself says of a node, which has none of NVIDIA's
// labels unless their feature discovery was installed.
func fillFromGKE(n *engine.Node, node corev1.Node) {
	if label := read(node, "", [][]string{{"cloud.google.com/gke-accelerator"}}); n.Model.Value == "" && label.Value != "" {
		known := gkeModels[label.Value]
		n.Model = engine.Labelled{Value: cmp.Or(known[0], modelName(label.Value)), Labels: label.Labels}
		n.Arch = engine.Labelled{Value: known[1], Labels: label.Labels}
	}
	// An annotation cannot select a node, so the node's name does.
	if version := node.Annotations["cloud.google.com/cuda.driver-version.full"]; n.Driver.Value == "" && version != "" {
		n.Driver = engine.Labelled{Value: version, Labels: n.Name.Labels}
	}
}

func read(node corev1.Node, separator string, alternatives [][]string) engine.Labelled {
	for _, keys := range alternatives {
		labels, parts := engine.Labels{}, []string{}
		for _, key := range keys {
			if value := node.Labels[key]; value != "" {
				labels[key], parts = value, append(parts, value)
			}
		}
		if labels[keys[0]] != "" {
			return engine.Labelled{Value: strings.Join(parts, separator), Labels: labels}
		}
	}
	return engine.Labelled{}
}

// affinity admits a node that has all the labels of any one of the choices.
func affinity(choices []engine.Labels) *corev1.Affinity {
	if len(choices) == 0 {
		return nil
	}
	var selector corev1.NodeSelector
	for _, labels := range choices {
		var term corev1.NodeSelectorTerm
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			term.MatchExpressions = append(term.MatchExpressions,
				corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{labels[key]}})
		}
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &selector}}
}
