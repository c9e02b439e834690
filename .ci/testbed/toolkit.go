package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const toolkitVersion = "v1.20.2"

// realToolkit builds NVIDIA's container toolkit, which takes over a minute.
func realToolkit(t testing.TB) string {
	t.Helper()
	Need(t, "go", "gcc")
	return Cached(t, "nvidia-container-toolkit-"+toolkitVersion, func(dir string) error {
		// NVML's symbols are left for the loader to find, as in NVIDIA's own build.
		args := []string{"GOBIN=" + dir, "go", "install", "-ldflags", "-s -extldflags '-Wl,--export-dynamic -Wl,--unresolved-symbols=ignore-in-object-files -Wl,-z,lazy'"}
		for _, name := range []string{"nvidia-ctk", "nvidia-cdi-hook", "nvidia-container-runtime", "nvidia-container-runtime-hook"} {
			args = append(args, "github.com/NVIDIA/nvidia-container-toolkit/cmd/"+name+"@"+toolkitVersion)
		}
		return Command("env", args...)
	})
}

// StartToolkitDocker starts Debian 13's engine with NVIDIA's real container
// toolkit, a CDI spec that the toolkit wrote, and a runtime named nvidia. The
// hardware must have one card.
func (s *StandIn) StartToolkitDocker(t testing.TB, defaultRuntime string) *Docker {
	t.Helper()
	// The toolkit brings only the driver's own files, so these have their settings built in.
	driver := Double(t, cudaLibraries(t, fmt.Sprintf(`-DBUILT_IN="DRIVER=%s\0GPUS=%s"`, s.Driver, s.GPUSetting(0))))
	dockerd := filepath.Join(Unpacked(t, "trixie", "docker.io"), "usr", "sbin", "dockerd")
	bin := t.TempDir()
	// The second argument is the configuration file.
	writeScript(t, filepath.Join(bin, "dockerd"), fmt.Sprintf(
		`echo '{"features": {"cdi": true}, "default-runtime": %q, "runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}' >"$2"
PATH=%q:$PATH exec dockerd "$@"`, defaultRuntime, filepath.Dir(dockerd)))
	install := exec.Command(standInFile("install-toolkit"), s.dir, realToolkit(t), driver, s.Driver)
	Must(t, os.Mkdir(filepath.Join(s.dir, "layers"), 0o755))
	return StartDocker(t, DockerOptions{Path: bin, Prepare: s.Enter() + "; " + install.String()})
}
