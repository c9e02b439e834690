package usage

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// Package testbed cannot be used here, because it imports this one.
func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for range 100 {
		if done() {
			return
		}
	}
	t.Errorf("gave up waiting until %s", what)
}

func TestWhatAShortLivedChildUses(t *testing.T) {
	if testing.Short() {
		t.Skip("needs gcc")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(dir)
	device, library := filepath.Join(dir, "nvidia0"), filepath.Join(dir, "libcudart-0123abcd.so.12")
	must(t, os.WriteFile(device, nil, 0o600))
	must(t, exec.Command("gcc", "-shared", "-xc", os.DevNull, "-o", library).Run())
	watcher := newWatcher([]string{dir + "/nvidia[0-9]*"})
	watch := func(script string) wire.Usage {
		stop := watcher.Start([]string{library})
		must(t, exec.Command("sh", "-ec", script, library).Run())
		return stop()
	}

	// A busy machine may hold the watcher up. It must then say so, and not "none".
	eventually(t, "a grandchild of 50 ms is seen", func() bool {
		used := watch(`sleep 0.03; sh -c 'env -i LD_PRELOAD=$0 sleep 0.05 3<nvidia0; true' $0; sleep 0.03`)
		sawDevice, sawLibrary := slices.Equal(used.Devices, []string{device}), slices.Equal(used.Libraries, []string{library})
		if !sawDevice && used.AllDevices || !sawLibrary && used.AllLibraries {
			t.Fatalf("got %+v", used)
		}
		return sawDevice && sawLibrary
	})
	eventually(t, "a command that uses nothing is known not to", func() bool {
		used := watch("sleep 0.02")
		if len(used.Devices)+len(used.Libraries) > 0 || !used.AllDevices {
			t.Fatalf("got %+v", used)
		}
		return used.AllLibraries
	})
	if used := watch(`LD_PRELOAD=$0 /bin/true 3<nvidia0`); len(used.Devices) == 0 && used.AllDevices || len(used.Libraries) == 0 && used.AllLibraries {
		t.Errorf("a process of a millisecond passed for none: %+v", used)
	}

	must(t, os.Symlink("/bin/bash", "nvidia-smi"))
	must(t, os.WriteFile("list", []byte("exec 3<nvidia0; read -t 0.1 <> <(:) || true"), 0o600))
	must(t, os.Symlink("list", "rocm-smi"))
	for _, lister := range []string{`LD_PRELOAD=$0 ./nvidia-smi list`, `bash rocm-smi`} {
		eventually(t, "a lister is known not to count", func() bool {
			used := watch("exec env " + lister)
			if !slices.Equal(used.OnlyListed, slices.Concat(used.Libraries, used.Devices)) {
				t.Fatalf("%s: got %+v", lister, used)
			}
			return used.AllDevices && slices.Equal(used.Devices, []string{device})
		})
	}

	stop := watcher.Start(nil)
	_, err = os.ReadFile(device)
	must(t, err)
	if used := stop(); len(used.Devices) > 0 || used.AllDevices {
		t.Errorf("another program opened the device, and the answer is not unknown: %+v", used)
	}
}

// BenchmarkLook gives the cost of one look at eight idle processes. There are 200 a second.
func BenchmarkLook(b *testing.B) {
	o := &observation{Watcher: NewWatcher(), tree: newTree(), held: map[string]bool{}}
	defer o.tree.close()
	for range 8 {
		child := exec.CommandContext(b.Context(), "sleep", "600")
		must(b, child.Start())
		b.Cleanup(func() { _ = child.Wait() })
	}
	for b.Loop() {
		o.look()
	}
}
