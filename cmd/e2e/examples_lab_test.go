package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// The pages' hosts are private engines, since their images take vendors' names.

var rtx3080 = []testbed.NVIDIACard{{Model: "NVIDIA GeForce RTX 3080", Capability: "8.6"}}

// nativeHost starts an engine on Linux with a stand-in for an NVIDIA card.
func nativeHost(t *testing.T, driver string) *testbed.Docker {
	t.Helper()
	return testbed.Hardware{Driver: driver, NVIDIA: rtx3080}.Install(t).StartDocker(t)
}

// wslHost starts an engine that has the same card behind /dev/dxg. As on WSL,
// its driver lets no CPU touch managed memory while work is queued.
func wslHost(t *testing.T, driver string) *testbed.Docker {
	t.Helper()
	hardware := testbed.Hardware{WSL: true, Driver: driver, NVIDIA: rtx3080}.Install(t)
	hardware.SetDriver(t, driver, "CONCURRENT_MANAGED=0")
	return hardware.StartDocker(t)
}

// labAndLaptop returns an example whose hosts.yaml names a native and a WSL host.
func labAndLaptop(t *testing.T, name string) (e *example, hosts []*testbed.Docker) {
	t.Helper()
	lab, laptop := nativeHost(t, "515.65.01"), wslHost(t, "516.94")
	e = newExample(t, name, nil)
	e.write("hosts.yaml", fmt.Sprintf("lab: {address: %q}\nlaptop: {address: %q}\n", lab.Host, laptop.Host))
	return e, []*testbed.Docker{lab, laptop}
}

// A vendorFiles puts doubles of one release of a toolkit into a root file system.
type vendorFiles func(t testing.TB, root, release string)

func cudaFiles(t testing.TB, root, release string) {
	t.Helper()
	testbed.Must(t, os.CopyFS(filepath.Join(root, "usr/local/cuda/lib64"), os.DirFS(testbed.CUDAToolkitDouble(t, "TOOLKIT="+release))))
}

// faultyROCm is a ROCm 5 that crashes in destroying a stream at exit.
func faultyROCm(t testing.TB, root, release string) {
	t.Helper()
	version := "HIP_VERSION=" + strings.Replace(release, ".", "0", 1) + "00000"
	double := testbed.HIPDouble(t, version, "GPUS=AMD Radeon RX 6700 XT|gfx1031", "FAULT=teardown-needs-override")
	testbed.Must(t, os.CopyFS(filepath.Join(root, "opt/rocm/lib"), os.DirFS(double)))
}

// stockImages gives the hosts a stand-in for each vendor's image that repro.yaml names.
func (e *example) stockImages(install vendorFiles, hosts ...*testbed.Docker) {
	e.t.Helper()
	var planned struct {
		Cells []struct {
			Axes struct{ Image, Toolkit string }
		}
	}
	testbed.Must(e.t, json.Unmarshal([]byte(e.gpumatrix(0, "plan", "-f", "repro.yaml", "--format", "json").stdout), &planned))
	releases := map[string]string{}
	for _, cell := range planned.Cells {
		if cell.Axes.Toolkit != "" {
			releases[cell.Axes.Image] = cell.Axes.Toolkit
		}
	}
	for image, release := range releases {
		root := e.t.TempDir()
		testbed.Must(e.t, testbed.Command("tar", "-C", root, "-xf", testbed.BusyboxRootfs(e.t)))
		install(e.t, root, release)
		rootfs := testbed.Tar(e.t, root)
		for _, host := range hosts {
			host.Run(e.t, "import", rootfs, image)
		}
	}
}

// bareImage gives the hosts the image of the files named standin.yaml.
func (e *example) bareImage(hosts ...*testbed.Docker) {
	e.t.Helper()
	for _, host := range hosts {
		host.Run(e.t, "import", testbed.BusyboxRootfs(e.t), "localhost/busybox")
	}
}
