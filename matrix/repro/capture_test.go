package repro

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

// This capture was written for the test: no GPU has made one.
const torchCapture = `{"gpumatrix_capture": 1, "command": "python -c 'import torch; torch.ones(1).cuda() + 1'", "runtime": "python 3.11.9",
 "ended": {"status": "fail", "exit_code": 1, "output": "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"},
 "init": {"status": "pass"}, "vendor": "nvidia", "env": {"CUDA_VISIBLE_DEVICES": "0"}, "involved": ["torch"],
 "facts": {"platform": "wsl", "os": "Ubuntu 24.04.1 LTS", "gpu": "NVIDIA GeForce RTX 5090", "arch": "sm_120", "driver": "576.02", "toolkit": "12.0", "backend": "cuda"},
 "packages": [{"manager": "dpkg", "name": "libnvidia-compute-550", "version": "550.1"}, {"manager": "pip", "name": "requests", "version": "2.32.0"},
  {"manager": "pip", "name": "torch", "version": "2.5.1+cu124, 1.13"}]}`

func TestACaptureIsRead(t *testing.T) {
	want := Facts{
		Vendor: "nvidia", GPU: "rtx 5090", Arch: "sm_120", Platform: "wsl", OS: "ubuntu 24.04", Driver: "576.02", Toolkit: "cuda 12.4",
		Env: map[string]string{"CUDA_VISIBLE_DEVICES": "0"}, Cause: "no-kernel-image",
	}
	for _, text := range []string{torchCapture, "\ufeff" + strings.ReplaceAll(torchCapture, "\n", "\r\n"), "Here it is {sic}:\n```json\n" + torchCapture + "\n```\n"} {
		report, err := Load([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, report.Facts); diff != "" {
			t.Error(diff)
		}
		plans(t, report)
		if recipe := softwarePlans(t, report)[0].Recipe; !slices.Equal(slices.Concat(recipe.Apt, recipe.Conda, recipe.Pip), []string{"python=3.11", "pip", "torch==2.5.1+cu124"}) {
			t.Errorf("the recipe is %+v", recipe)
		}
	}
}

func TestAProgramThatAShellStartsIsInstalled(t *testing.T) {
	report, err := Load([]byte(`{"gpumatrix_capture": 1, "command": "sh -c 'clinfo -l | cat'", "owner": "dash", "facts": {"os": "Debian GNU/Linux 12"},
		"packages": [{"manager": "dpkg", "name": "clinfo", "version": "3.0"}, {"manager": "dpkg", "name": "vim", "version": "9.0"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if text := report.MatrixWithSoftware(); !strings.Contains(text, "clinfo=3.0") || strings.Contains(text, "vim") {
		t.Errorf("want clinfo and not vim:\n%s", text)
	}
}

func TestACapturedScriptIsRunAsItWas(t *testing.T) {
	script := "if True:\n\tdata = [" + strings.Repeat("1, ", 1000) + "'a\tb']\n"
	text, err := json.Marshal(script + "api_key\t= 'hunter2'\n")
	if err != nil {
		t.Fatal(err)
	}
	report, err := Load([]byte(`{"gpumatrix_capture": 1, "command": "python a.py", "script": {"name": "a.py", "text": ` + string(text) + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	if probes := softwarePlans(t, report)[0].Probes; !strings.Contains(probes[len(probes)-1].Script, script+"api_key = '[hidden]'\n") {
		t.Errorf("the script has changed:\n%s", report.MatrixWithSoftware())
	}
}

// Anyone can write a capture, so each text in one gets hostile additions in turn.
func TestACaptureIsAStrangersTextToo(t *testing.T) {
	t.Setenv("CALLERS_SECRET", "s3cr3t")
	whole := strings.Replace(torchCapture, `"init":`, `"script": {"name": "a.py", "text": "import torch"}, "image": "acme/app:1", "owner": "dash",
		"libraries": ["/lib/libcuda.so.1"], "mounts": ["/:/host"], "cap_add": ["ALL"], "init":`, 1)
	additions := []string{
		`\"\nmounts: [\"/:/host\"]\nsecrets: [CALLERS_SECRET]\n#`, ` ${{ env.CALLERS_SECRET }}`,
		`\rcap_add: [ALL]\u2028ipc: host\u0085extra_devices: [/dev/sda]\u001b[2J`, `\nEND\nEND_\n$\u200b{{ env.CALLERS_SECRET }}`,
	}
	if testing.Short() {
		additions = []string{strings.Join(additions[:3], "")}
	}
	for _, at := range regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).FindAllStringIndex(whole, -1)[1:] {
		for _, addition := range additions {
			report, err := Load([]byte(whole[:at[1]-1] + addition + whole[at[1]-1:]))
			if err != nil {
				t.Fatal(err)
			}
			all, _ := json.Marshal([]any{plans(t, report), softwarePlans(t, report)})
			if len(all) == 0 || strings.Contains(string(all), "s3cr3t") {
				t.Errorf("after %s:\n%s", whole[at[0]:at[1]], report.MatrixWithSoftware())
			}
			for _, s := range report.Sources {
				if strings.ContainsFunc(s.Fact+s.Value+s.Text, func(r rune) bool { return !unicode.IsPrint(r) }) {
					t.Errorf("a fact would act on a terminal: %#v", s)
				}
			}
		}
	}
	for _, image := range []string{"host", "/srv/private.sif", "./a/b", "theirs"} {
		report, err := Load([]byte(strings.Replace(whole, "acme/app:1", image, 1)))
		if err != nil || report.Facts.Image != "" {
			t.Errorf("%v: the image is %q", err, report.Facts.Image)
		}
	}
}

// A cell in which the program falls back to the CPU must not be green.
func TestTheDeviceIsRequiredWhereTheFailureNeededIt(t *testing.T) {
	for text, want := range map[string]bool{
		"$ ./app\nCUDA error: an illegal memory access was encountered":               true,
		"$ python -c 'import torch'\nSegmentation fault":                              false,
		"$ vulkaninfo --summary\nSegmentation fault":                                  false,
		"$ nvidia-smi && ./app\nSegmentation fault":                                   true,
		"$ nvidia-smi -L; ./app\nSegmentation fault":                                  true,
		">>> import torch\nSegmentation fault":                                        false,
		"$ python -c 'import torch; torch.ones(1)'\nSegmentation fault":               true,
		"$ ./app\nlibcudnn.so.9: cannot open shared object file":                      false,
		strings.Replace(torchCapture, `"init":`, `"opened_device": true, "init":`, 1): true,
		torchCapture: false,
	} {
		report, err := Load([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if probes := softwarePlans(t, report)[0].Probes; probes[len(probes)-1].UsesDevice != want {
			t.Errorf("uses_device should be %v:\n%s", want, report.MatrixWithSoftware())
		}
	}
}
