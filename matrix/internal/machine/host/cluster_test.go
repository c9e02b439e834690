package host

import (
	"fmt"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

func TestClaimsBecomeLabels(t *testing.T) {
	node := func(name, kernel, vendor, model, driver string) engine.Node {
		labelled := func(key, value string) engine.Labelled {
			return engine.Labelled{Value: value, Labels: engine.Labels{key: value}}
		}
		return engine.Node{
			Name: labelled("name", name), Kernel: kernel, Vendor: vendor, Resource: vendor, GPUs: 2,
			Model: labelled("model", model), Driver: labelled("driver", driver),
		}
	}
	info := engine.Info{Kind: matrix.Kubernetes, Arch: "amd64", Cluster: &engine.Cluster{Nodes: []engine.Node{
		node("a", "6.8", "AMD", "MI210", "6.7"),
		node("b", "6.8", "NVIDIA", "Tesla T4", "535.1"),
		node("c", "6.8", "NVIDIA", "NVIDIA A100", "550.2"),
		node("d", "6.6-microsoft-standard-WSL2", "NVIDIA", "Tesla T4", "550.2"),
	}}}
	for written, want := range map[string]string{
		"backend: auto":                  "NVIDIA []",
		"backend: hip":                   "AMD []",
		"backend: none":                  " []",
		`driver: ">=540"`:                "NVIDIA [map[driver:550.2]]",
		`gpu: "T*", driver: "<560"`:      "NVIDIA [map[driver:535.1 model:Tesla T4] map[driver:550.2 model:Tesla T4]]",
		"platform: wsl":                  "NVIDIA [map[name:d]]",
		"gpu: A100, passthrough: none":   " [map[model:NVIDIA A100]]",
		"gpu: A100, driver: 535":         "needs gpu A100, has Tesla T4",
		"gpus: 2":                        "NVIDIA []",
		"gpus: 3":                        "needs 3 GPUs, has 2 matching",
		"gpus: all":                      "the kubernetes engine cannot enforce gpus: all; give a count",
		"backend: none, cpu_arch: arm64": "needs cpu_arch arm64, has amd64",
		"passthrough: cdi":               "the kubernetes engine cannot enforce passthrough: cdi",
	} {
		m, err := matrix.Parse([]byte("{version: 2, image: a, probes: [{name: a, run: a}], "+written+"}"), "matrix.yaml", matrix.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if fit, miss := matchCluster(info, m.Plan(m.Cells[0]), false); miss != nil {
			got = miss.Reason
		} else {
			grant, _ := fit.Grant(fit.GPUs[:fit.Count])
			got = fmt.Sprint(grant.Access.Resource, " ", grant.Access.Nodes)
			if path := grant.Access.Env[passthrough.DriverPath]; (path == "/usr/local/nvidia/lib64") != (grant.Access.Resource == "NVIDIA") {
				t.Errorf("%s: the folder in which GKE mounts the driver is %q", written, path)
			}
			if grant.Facts.GPU+grant.Facts.Driver != "" {
				t.Errorf("%s: labels became the facts %+v", written, grant.Facts)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}
