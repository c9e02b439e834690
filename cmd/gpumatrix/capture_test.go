//go:build linux

package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// writeScript makes a new current folder that holds app.sh.
func writeScript(t *testing.T, script string) {
	t.Helper()
	t.Chdir(t.TempDir())
	testbed.Must(t, os.WriteFile("app.sh", []byte(script), 0o644))
}

// withNoAgent is a build from source on a machine with no Go.
func withNoAgent(t *testing.T) {
	t.Helper()
	bin := t.TempDir()
	testbed.Must(t, os.Symlink("/bin/sh", filepath.Join(bin, "sh")))
	t.Setenv("PATH", bin)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func readCapture(t *testing.T) (file struct {
	Ended, Init results.Check
	Libraries   []string
	Packages    []results.Package
}) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(getText(t, "capture.json")), &file))
	return file
}

func TestCaptureRemovesWhatIsPrivate(t *testing.T) {
	withNoAgent(t)
	for name, value := range map[string]string{
		"HOME": "/srv/people/zoltan", "USER": "zoltan", "HF_TOKEN": "s3cr3t-value", "NCCL_API_KEY": "s3cr3t",
		"LD_LIBRARY_PATH": "/srv/people/zoltan/lib:/usr/lib", "HSA_ENABLE_SDMA": "0", "UNRELATED": "private", "TF_VAR_UNRELATED": "private", "MY_MODE": "fast",
	} {
		t.Setenv(name, value)
	}
	writeScript(t, "# by zoltan\npassword=s3cr3t\necho \"$HF_TOKEN for $USER in $HOME/data\"\necho 'CUDA out of memory'; kill -ABRT $$ # a@b, scipy.io\n")
	out := answerTo(t, "", "capture --env MY_MODE --with-script sh app.sh --token s3cr3t /home/other/x", exitOK,
		"Saved capture.json", "crash, killed by SIGABRT, device-out-of-memory", "HSA_ENABLE_SDMA=0", "MY_MODE=fast", "LD_LIBRARY_PATH=~/lib:/usr/lib", "Go is not on the PATH")
	file := getText(t, "capture.json")
	for _, private := range []string{"s3cr3t", "zoltan", "/srv/people", "other/", "UNRELATED"} {
		if strings.Contains(file+out, private) {
			t.Errorf("%q was saved or shown:\n%s", private, out)
		}
	}
	answerTo(t, "", "repro capture.json --no-route --with-software", exitOK,
		"cause: device-out-of-memory", "a@b, scipy.io", `[ "$status" = 134 ]`, `HSA_ENABLE_SDMA: null`, "NCCL_API_KEY")
}

func TestCaptureKeepsBothEndsOfALongOutput(t *testing.T) {
	withNoAgent(t)
	writeScript(t, "echo first; i=0; while [ $((i += 1)) -lt 9000 ]; do echo the loss at step $i; done; echo last; exit 3")
	answerTo(t, "", "capture sh app.sh", exitOK, "exit status 3", "--with-script adds it")
	if output := readCapture(t).Ended.Output; len(output) > 64<<10 || !strings.HasPrefix(output, "first\n") || !strings.HasSuffix(output, "last\n") {
		t.Errorf("%d bytes of output were saved", len(output))
	}
}

func TestCaptureListsThePackagesOfTheProgramsOwnEnvironment(t *testing.T) {
	withNoAgent(t)
	writeScript(t, "")
	for env, version := range map[string]string{".venv": "1.0", "gpu-env": "2.0"} {
		testbed.Must(t, os.MkdirAll(env+"/lib/python3.11/site-packages/cupy-"+version+".dist-info", 0o755))
	}
	testbed.Must(t, os.Mkdir("gpu-env/bin", 0o755))
	testbed.Must(t, os.WriteFile("gpu-env/bin/python", []byte("#!/bin/sh\necho Python 3.11.4; printf '10%%\\r20%%\\rValueError: no\\n'; exit 1"), 0o755))
	answerTo(t, "", "capture gpu-env/bin/python -m cupy", exitOK, "command python -m cupy", "python 3.11.4")
	answerTo(t, "", "repro capture.json --no-route --with-software", exitOK, `pkg_cupy: "2.0"`, "python=3.11", "'ValueError.*no'")
}

// Like many a container's user, this one has no cache folder to write to.
func TestCaptureSeesLibrariesAndInit(t *testing.T) {
	testbed.Need(t, "gcc", "go")
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	testbed.Must(t, err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	t.Setenv("XDG_CACHE_HOME", "/dev/null/cache")
	writeScript(t, "./app")
	source := "#include <dlfcn.h>\n#include <unistd.h>\nint main() { dlopen(\"libOpenCL.so.1\", RTLD_NOW); sleep(1); __builtin_trap(); }"
	testbed.Must(t, os.WriteFile("app.c", []byte(source), 0o644))
	testbed.Must(t, testbed.Command("gcc", "-o", "app", "app.c", "-ldl"))
	answerTo(t, "", "capture -- OCL_ICD_VENDORS=/none ./app", exitOK, "command ./app", "libOpenCL.so", "OCL_ICD_VENDORS=/none")
	if file := readCapture(t); file.Ended.Status != results.Crash || file.Init.Status != results.Fail || file.Init.Cause != "no-device" || len(file.Packages) == 0 {
		t.Errorf("the command gave %+v and init %+v, with %d packages", file.Ended, file.Init, len(file.Packages))
	}
}

func TestCaptureRecordsAHangWhenInterrupted(t *testing.T) {
	testbed.Need(t, "go")
	writeScript(t, "echo started; exec sleep 600")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	execute(ctx, []string{"capture", "sh", "app.sh"}, nil, io.Discard, onWrite(interrupt))
	if file := readCapture(t); file.Ended.Status != results.Timeout || file.Ended.Output != "started\n" {
		t.Errorf("the command gave %+v", file.Ended)
	}
}

// onWrite is a writer that calls a function.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestCaptureRefusesBadUsage(t *testing.T) {
	writeScript(t, "touch ran")
	answerTo(t, "", "capture", exitUsage, "name the command")
	answerTo(t, "", "capture no-such-program", exitUsage, "no-such-program")
	answerTo(t, "", "capture -o app.sh sh app.sh", exitUsage, "exists already")
	answerTo(t, "", "capture -o missing/a.json sh app.sh", exitUsage, "cannot write missing/a.json")
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the command was run")
	}
	answerTo(t, `{"gpumatrix_capture": 1, "command": "a`, "repro", exitUsage, "cut short")
	answerTo(t, `{"gpumatrix_capture": 2}`, "repro", exitUsage, "format 2")
}
