package testbed

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A StandIn is Hardware on disk, with the driver and toolkit that would go with it.
type StandIn struct {
	Hardware
	// Libraries holds the doubles of NVIDIA's driver, set up for all the cards.
	Libraries string
	dir       string
}

// Install writes the hardware to a folder that goes with the test.
func (h Hardware) Install(t testing.TB) *StandIn {
	t.Helper()
	NeedRoot(t, "bash", "nsenter", "unshare")
	s := &StandIn{Hardware: h, dir: ShortTempDir(t)}
	Must(t, os.Chmod(s.dir, 0o755))
	for name, file := range h.Tree() {
		path := filepath.Join(s.dir, "tree", name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if group, isNode := file.Sys.(int); isNode {
			// Each is /dev/null under another name.
			Must(t, unix.Mknod(path, unix.S_IFCHR, int(unix.Mkdev(1, 3))))
			Must(t, os.Chown(path, 0, group))
		} else {
			Must(t, os.WriteFile(path, file.Data, 0o644))
		}
		Must(t, os.Chmod(path, file.Mode&fs.ModePerm))
	}
	Must(t, os.WriteFile(filepath.Join(s.dir, "boot_id"), []byte(s.dir), 0o644))
	if len(h.NVIDIA) > 0 {
		s.installDriver(t)
	}
	return s
}

func standInFile(name string) string { return filepath.Join(Root(), ".ci", "testbed", "standin", name) }

func (s *StandIn) installDriver(t testing.TB) {
	t.Helper()
	s.Libraries = filepath.Join(s.dir, "driver")
	Must(t, Command("cp", "-r", CUDADouble(t), s.Libraries))
	// NVIDIA's own program, which prints what the double of NVML tells it.
	Must(t, Command("cp", filepath.Join(Unpacked(t, "bookworm", "nvidia-smi"), "usr/lib/nvidia/current/nvidia-smi"), s.Libraries))
	Must(t, Command("install", "-D", "-t", filepath.Join(s.dir, "bin"), standInFile("nvidia-container-runtime-hook"), standInFile("nvidia-container-cli")))
	Must(t, os.Mkdir(filepath.Join(s.dir, "gpus"), 0o755))
	s.SetDriver(t, s.Driver)
}

// SetDriver changes the version that the driver's libraries report, and not
// the one that the kernel's files show. Settings are more of CUDADouble's.
func (s *StandIn) SetDriver(t testing.TB, version string, settings ...string) {
	t.Helper()
	write := func(gpus string, paths ...string) {
		for _, path := range paths {
			Must(t, os.WriteFile(filepath.Join(s.dir, path), []byte("DRIVER="+version+"\nGPUS="+gpus+"\n"+strings.Join(append(settings, ""), "\n")), 0o644))
		}
	}
	var all []string
	for i, card := range s.NVIDIA {
		all = append(all, s.GPUSetting(i))
		write(s.GPUSetting(i), "gpus/"+s.UUID(i), "gpus/"+strconv.Itoa(i))
		for instance := range card.MIG {
			uuid := s.InstanceUUID(i, instance)
			all = append(all, card.Model+" MIG 1g.5gb|sm_80|"+uuid)
			write(s.GPUSetting(i)+";"+all[len(all)-1], "gpus/"+uuid)
		}
	}
	write(strings.Join(all, ";"), "gpus/all", "driver/double.conf")
}

// GPUSetting is how the double is told of one card.
func (s *StandIn) GPUSetting(index int) string {
	card := s.NVIDIA[index]
	arch := "sm_" + strings.Replace(card.Capability, ".", "", 1)
	if card.MIG > 0 {
		arch += "+mig"
	}
	return card.Model + "|" + arch + "|" + s.UUID(index)
}

// StartDocker starts an engine that has the hardware and, if that is NVIDIA's,
// the toolkit's hook.
func (s *StandIn) StartDocker(t testing.TB) *Docker {
	t.Helper()
	return StartDocker(t, DockerOptions{Path: filepath.Join(s.dir, "bin"), Prepare: s.Enter()})
}

// Enter is a shell command that gives a mount namespace the hardware.
func (s *StandIn) Enter() string { return fmt.Sprintf("%q %q", standInFile("enter"), s.dir) }

// Path returns where one of the hardware's files or folders really lies.
func (s *StandIn) Path(name string) string { return filepath.Join(s.dir, "tree", name) }

// Wrap makes a command run with the hardware, after some more shell commands.
func (s *StandIn) Wrap(cmd *exec.Cmd, prepare ...string) {
	script := strings.Join(append([]string{s.Enter()}, prepare...), "; ") + `; exec "$@"`
	cmd.Args = append([]string{"unshare", "--mount", "bash", "-ec", script, "bash", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.Err = exec.LookPath("unshare")
}

// WriteCDI writes the spec that nvidia-ctk would: a device for each card, and all.
func (s *StandIn) WriteCDI(t testing.TB, dir string) {
	t.Helper()
	type object = map[string]any
	mount := func(source, target string) object {
		return object{"hostPath": filepath.Join(s.dir, source), "containerPath": target, "options": []string{"ro", "bind"}}
	}
	const lib = "/usr/lib/x86_64-linux-gnu/"
	device := func(name string) object {
		return object{"name": name, "containerEdits": object{
			"deviceNodes": []object{{"path": "/dev/nvidia0", "hostPath": "/dev/null"}},
			"mounts":      []object{mount("gpus/"+name, lib+"double.conf")},
		}}
	}
	devices := []object{device("all")}
	for i := range s.NVIDIA {
		devices = append(devices, device(strconv.Itoa(i)))
	}
	spec, err := json.Marshal(object{"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices, "containerEdits": object{"mounts": []object{
		mount("driver/libcuda.so.1", lib+"libcuda.so.1"),
		mount("driver/libnvidia-ml.so.1", lib+"libnvidia-ml.so.1"),
		mount("driver/nvidia-smi", "/usr/bin/nvidia-smi"),
	}}})
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(dir, "nvidia.json"), spec, 0o644))
}

// NVMLMonitor returns a folder with a double of NVML that also has events and
// memory. Its settings name the files EVENTS, whose numbers are taken as Xids,
// and USED, which holds the MiB in use.
func NVMLMonitor(t testing.TB, settings ...string) string {
	t.Helper()
	flags := []string{"-isystem", RealCUDA(t).Include}
	return Double(t, []DoubleLibrary{{Soname: "libnvidia-ml.so.1", Source: "cuda/monitor.c", Flags: flags}}, settings...)
}
