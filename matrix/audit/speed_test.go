package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// measure returns a command's CPU time, and its peak memory in MB. GNU time is
// small, while a child of this process would start out with this one's peak.
func measure(b *testing.B, args ...string) (cpu time.Duration, memory float64) {
	b.Helper()
	report := filepath.Join(b.TempDir(), "peak")
	cmd := exec.Command("time", append([]string{"--format=%M", "--output=" + report}, args...)...)
	testbed.Must(b, cmd.Run())
	text, err := os.ReadFile(report)
	testbed.Must(b, err)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	testbed.Must(b, err)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), kilobytes / 1024
}

// Both commands list the same library, as whole processes.
func BenchmarkBesideCuobjdump(b *testing.B) {
	testbed.Need(b, "go", "time")
	cli := filepath.Join(b.TempDir(), "gpumatrix")
	testbed.Must(b, testbed.Command("go", "build", "-o", cli, "github.com/gpumatrix/gpumatrix/cmd/gpumatrix"))
	cuobjdump := filepath.Join(condaPackages(b, cuobjdumps...), cuobjdumps[1], "bin/cuobjdump")
	for _, c := range []struct{ build, library string }{
		{"libnvjpeg-12.0.0.28-h59595ed_1", "targets/x86_64-linux/lib/libnvjpeg.so.12"},
		{"libcurand-10.3.10.19-h676940d_1", "targets/x86_64-linux/lib/libcurand.so.10"},
		{"libfaiss-1.9.0-cuda118hf323835_0_cuda", "lib/libfaiss.so"},
		{"libxgboost-3.2.0-cuda129_h54c741a_1", "lib/libxgboost.so"},
	} {
		b.Run(c.build, func(b *testing.B) {
			library := filepath.Join(condaPackages(b, c.build), c.build, c.library)
			info, err := os.Stat(library)
			testbed.Must(b, err)
			var ours, theirs time.Duration
			var ourPeak, theirPeak float64
			for b.Loop() {
				cpu, memory := measure(b, cli, "audit", library)
				ours, ourPeak = ours+cpu, max(ourPeak, memory)
				cpu, memory = measure(b, cuobjdump, "--list-elf", "--list-ptx", library)
				theirs, theirPeak = theirs+cpu, max(theirPeak, memory)
			}
			for unit, value := range map[string]float64{
				"ns/op": 0, "file-MB": float64(info.Size() >> 20), "times-as-fast": float64(theirs) / float64(ours), "peak-MB": ourPeak, "cuobjdump-peak-MB": theirPeak,
				"cpu-ms": ours.Seconds() * 1000 / float64(b.N), "cuobjdump-cpu-ms": theirs.Seconds() * 1000 / float64(b.N),
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}
