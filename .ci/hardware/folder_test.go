//go:build linux && long

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// AMD's own runtime decides what loads, above a stand-in for its kernel driver.
func TestTheFolderOnRealHIP(t *testing.T) {
	dir, out := t.TempDir(), filepath.Join(t.TempDir(), "hardware.json")
	testbed.Must(t, testbed.Command("./build", dir))
	var size int64
	testbed.Must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	if size > 50e6 {
		t.Errorf("the folder holds %d bytes", size)
	}

	// It gets no network, and no PATH on which to find Go or an engine.
	cmd := exec.Command("unshare", "--net", "env", "-i", "PATH=/nowhere", "HOME="+t.TempDir(),
		"LD_LIBRARY_PATH="+testbed.RealHIP6(t), "LD_PRELOAD="+testbed.KFD(t), filepath.Join(dir, "check"), "-o", out)
	testbed.Hardware{AMD: []testbed.AMDCard{{Model: "AMD Radeon RX 7900 XTX", Target: 110000}}}.Install(t).Wrap(cmd)
	printed, _ := cmd.CombinedOutput() // This machine's OpenCL and Vulkan fail, as they do not know the card.
	t.Logf("%s", printed)
	run, err := results.Open(out)
	testbed.Must(t, err)
	compared := 0
	for _, check := range run.Cells[0].Checks {
		if check.Status != results.Pass && check.Status != results.Unsupported {
			t.Errorf("%s: %s, %s", check.Probe, check.Status, check.Reason)
		}
		if strings.HasPrefix(check.Probe, "audit/") && check.Status == results.Pass {
			compared++
		}
	}
	if compared != 5 {
		t.Errorf("audit agrees with HIP on %d of 5 code objects", compared)
	}
	if text, err := os.ReadFile(out); err != nil || strings.Contains(string(text), dir) {
		t.Errorf("the file names the folder, or %v", err)
	}
}
