package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

const ownProbes = `
# Left out, "probes" is all the built-in ones. To test your own code too:
#
%s# probes: [toolkit, copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
`

// starterToolkits are CUDA releases that NVIDIA has Ubuntu 22.04 images of.
var starterToolkits = []string{"11.8", "12.2", "12.4", "12.6", "12.8", "12.9", "13.0"}

// Starter returns a short matrix.yaml that fits the best GPU of a checkup, and
// a phrase that says what it was made for.
func (c Checkup) Starter() (text []byte, fits string) {
	on, gpu, found := c.bestGPU()
	if !found {
		return templateText("opencl-cpu"), "OpenCL on the CPU, as no usable GPU was found"
	}
	fits = cmp.Or(gpu.Model, "an "+gpu.Vendor+" GPU")
	if gpu.Driver != "" {
		fits += " with driver " + gpu.Driver
	}
	var body string
	switch passthrough.Vendor(gpu.Vendor) {
	case passthrough.NVIDIA:
		body = cudaStarter(gpu, on.Platform == string(matrix.WSL))
	case passthrough.AMD:
		body = rocmStarter(gpu, on)
	case passthrough.Intel:
		if on.RunsImages() {
			return templateText("oneapi"), fits
		}
	}
	mounts := "# mounts: [\".:/src:copy\"]\n# workdir: /src\n"
	if !on.RunsImages() || body == "" {
		body, mounts = bareStarter, ""
		fits += ", without containers"
	}
	return fmt.Appendf(nil, "# Written for %s.\nversion: 2\n\n%s"+ownProbes, strings.Join(strings.Fields(fits), " "), body, mounts), fits
}

// bestGPU prefers a discrete GPU, and then one that containers can reach.
func (c Checkup) bestGPU() (on HostReport, best GPUReport, found bool) {
	top := 0
	for _, h := range c.Hosts {
		for _, gpu := range h.GPUs {
			rank := 1
			if !gpu.Integrated {
				rank += 2
			}
			if h.RunsImages() {
				rank++
			}
			if len(gpu.Passthrough) > 0 && rank > top {
				on, best, top = h, gpu, rank
			}
		}
	}
	return on, best, top > 0
}

const bareStarter = `# With no image, the probes run on this machine as it is. Comparing toolkits
# takes containers: 'gpumatrix doctor' says what those still need.
backend: auto

# Each value of an axis makes a cell:
# matrix:
#   env.MY_OPTION: [null, 1]
`

// cudaStarter spans the releases that the driver and the GPU can run. It
// returns "" if there are none.
func cudaStarter(gpu GPUReport, wsl bool) string {
	capability := compat.Capability(cmp.Or(gpu.Arch, gpu.Model))
	fitting := slices.DeleteFunc(slices.Clone(starterToolkits), func(release string) bool {
		toolkit, _ := compat.CUDAToolkit(release)
		_, driver := toolkit.Drivers(wsl)
		tooNew := gpu.Driver != "" && version.Compare(gpu.Driver, cmp.Or(driver, toolkit.Linux)) < 0
		return tooNew || capability != "" &&
			(version.Compare(capability, toolkit.MinCapability) < 0 || version.Compare(capability, toolkit.MaxCapability) > 0)
	})
	if len(fitting) == 0 {
		return ""
	}
	comment := "The oldest and the newest of the usual releases that this driver and GPU run."
	if gpu.Driver == "" {
		comment = "The driver's version could not be read: it may be too old for the newest."
	}
	return fmt.Sprintf(`backend: cuda

matrix:
  # %s
  toolkit: [%s]
  image: nvidia/cuda:${{ matrix.toolkit }}-runtime-ubuntu22.04
`, comment, strings.Join(slices.Compact([]string{fitting[0], fitting[len(fitting)-1]}), ", "))
}

// newestROCm is the last release whose images are tagged with its bare number.
const newestROCm = "7.2"

func rocmStarter(gpu GPUReport, on HostReport) string {
	toolkits, flavour, axes := "[6.4, 7.0]", "", ""
	if on.Platform == string(matrix.WSL) {
		release := on.rocm
		if release == "" || version.Compare(release, newestROCm) > 0 {
			release = newestROCm
		}
		toolkits = "[" + release + "] # On WSL a part of ROCm comes from the host, and must suit the image."
	}
	if value, ok := compat.Override(gpu.Arch); ok {
		flavour = "-complete"
		axes = fmt.Sprintf("  # ROCm does not list %s. Try it as it is (null) and with its usual override.\n"+
			"  # The override is for rocBLAS, which only the large \"complete\" images have.\n"+
			"  gpu: %[1]s\n  env.HSA_OVERRIDE_GFX_VERSION: [null, %s]\n", gpu.Arch, value)
	}
	return fmt.Sprintf(`backend: hip

matrix:
  toolkit: %s
  image: rocm/dev-ubuntu-24.04:${{ matrix.toolkit }}%s
%s`, toolkits, flavour, axes)
}

func templateText(name string) []byte {
	templates := images.Templates()
	return templates[slices.IndexFunc(templates, func(t images.Template) bool { return t.Name == name })].Text
}
