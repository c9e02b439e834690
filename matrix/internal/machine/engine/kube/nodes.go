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
			if amount := node.Status.Capacity[corev1.ResourceName(resource)]; amount.IsZero() {
				continue
			}
			n.Vendor, n.Resource = v.name, resource
			n.Model, n.Arch, n.Driver = read(node, "", v.model), read(node, "", v.arch), read(node, ".", v.driver)
			if n.Model.Value = modelName(n.Model.Value); n.Arch.Value != "" {
				n.Arch.Value = "sm_" + n.Arch.Value
			}
			return n
		}
	}
	return n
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
