package repro

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
)

var privileged = regexp.MustCompile(`(?m)^ {0,4}(?:- )?(?:mounts|secrets|setup|cache|copy|hosts|user|network|gpus|cpu_arch|ipc|ulimits|cap_add|security_opt|extra_devices|entrypoint):`)

// softwarePlans returns the cells of a report's matrix with its software. They
// must be able to run, and get nothing of this machine but its GPU.
func softwarePlans(t *testing.T, report *Report) []matrix.Plan {
	t.Helper()
	text := report.MatrixWithSoftware()
	m, err := matrix.Parse([]byte(text), "repro.yaml", matrix.Options{})
	if err == nil {
		err = m.Runnable()
	}
	if err != nil || privileged.MatchString(text) || strings.Count(text, "${{") != strings.Count(text, "${{ matrix.") {
		t.Fatalf("%v\n%s", err, text)
	}
	return harmlessPlans(t, m, text)
}

// harmlessSettings are the only ones that a report may change. The list names
// what is allowed, so that a setting which is added later is refused too.
var harmlessSettings = regexp.MustCompile(`^(?:image|backend|device|gpu|driver|platform|toolkit|optional|env\..*)$`)

// harmlessPlans returns the plans of a matrix, which must take nothing from this machine.
func harmlessPlans(t *testing.T, m *matrix.Matrix, text string) []matrix.Plan {
	t.Helper()
	bare, err := matrix.Parse([]byte("version: 2\nmatrix: {image: [a/b]}"), "bare.yaml", matrix.Options{})
	if err != nil {
		t.Fatal(err)
	}
	barePlan := bare.Plan(bare.Cells[0])
	defaults := barePlan.SettingValues()
	var all []matrix.Plan
	for _, cell := range m.Cells {
		p := m.Plan(cell)
		for name, value := range p.SettingValues() {
			if !harmlessSettings.MatchString(name) && value.String() != defaults[name].String() {
				t.Fatalf("a cell has the setting %s:\n%s", name, text)
			}
		}
		fromHere := len(p.Mounts)+len(p.Setup)+len(m.Secrets)+len(m.Hosts) > 0 || p.Settings.Image == matrix.HostImage || strings.HasPrefix(p.Settings.Image, "/")
		for r := p.Recipe; r != nil; r = r.Parent {
			fromHere = fromHere || len(r.Copy) > 0 || r.Dockerfile != nil || strings.HasPrefix(r.From, "/")
		}
		if fromHere || !strings.Contains(text, "\nversion: 2\n") {
			t.Fatalf("the matrix does more than it should:\n%s", text)
		}
		all = append(all, p)
	}
	return all
}

func TestPackagesAreRead(t *testing.T) {
	for report, want := range map[string]string{
		"$ pip install -U -r req.txt 'jax[cuda12]==0.4.30' \\\n    numpy>=1.2 ./local.whl && python a.py": "pip jax[cuda12] 0.4.30, pip numpy ",
		"I ran pip install torch==2.3.0 and then the tests.":                                              "pip torch 2.3.0",
		"Installed 2 packages in 4ms\n - jax==0.5.0\n + jax==0.6.0\n + ml-dtypes==0.5.1":                  "pip jax 0.6.0, pip ml-dtypes 0.5.1",
		"$ pip list\nPackage  Version\n-------  -------\ntriton   3.1.0\n$ free\nMem 15":                  "pip triton 3.1.0",
		"Successfully installed cupy-cuda11x-12.2.0 fastrlock-0.8":                                        "pip cupy-cuda11x 12.2.0, pip fastrlock 0.8",
		"Name: numba\nVersion: 0.59.1":                                                                    "pip numba 0.59.1",
		"PyTorch version: 2.5.1+cu121\n[pip3] numpy==2.1.0\n[conda] mkl  2023.1.0  h213fc3f_46344":        "pip numpy 2.1.0, conda mkl 2023.1.0, pip torch 2.5.1+cu121",
		"$ conda list\ncudnn  9.1.0  h0_1\neinops  0.8.0  pypi_0  pypi":                                   "conda cudnn 9.1.0, pip einops 0.8.0",
		"mamba create -n gpu -c conda-forge pyopencl=2024.1 pocl":                                         "conda pyopencl 2024.1, conda pocl ",
		"ii  libpocl2:amd64  3.1-3  amd64  library\nclinfo/stable,now 3.0.23-1 amd64 [installed]":         "apt libpocl2 3.1-3, apt clinfo 3.0.23-1",
		"(app) pkg> status\n⌃ [052768ef] CUDA v5.2.0\n  [21141c5a] AMDGPU v0.8.6":                         "julia CUDA 5.2.0, julia AMDGPU 0.8.6",
		"$ bun add @acme/tensor@0.0.12":                                                                   "npm @acme/tensor 0.0.12",
		"Could you try pip install torch==2.7.0?":                                                         "",
		"CuPy Version       : 14.0.0rc1":                                                                  "pip cupy 14.0.0rc1",
		"$ julia -e 'using AMDGPU, Base; ROCArray([1])'":                                                  "julia AMDGPU ",
		"Julia packages:\n- CUDA: 5.9.6\n- CUDA_Driver_jll: 13.1.0+2\n\nToolchain:\n- Julia: 1.12.4":      "julia CUDA 5.9.6",
		"### ONNX Runtime Version or Commit ID\n\n1.17.0":                                                 "pip onnxruntime 1.17.0",
		"Step 12\nloss 0.25": "",
	} {
		var got []string
		for _, p := range Read([]byte(report)).Software.Packages {
			got = append(got, p.Manager+" "+p.Name+" "+p.Version)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q\n got %q\nwant %s", report, got, want)
		}
	}
}

func TestTheCommandIsRead(t *testing.T) {
	for report, want := range map[string]string{
		"$ nvidia-smi\n$ ./build.sh\n(env) me@box:~$ sudo A_B=1 ./app --size 2**4 \\\n  -v\nBus error\n$ ./later": "./app --size 2**4  -v",
		"$ ./app --cpu  # works\n$ ./app --gpu":                                                   "./app --gpu",
		"$ docker run -it acme/app:1 bash":                                                        "",
		"$ clinfo\nNumber of platforms 0":                                                         "clinfo",
		"$ clinfo\nfine\n\nSegmentation fault":                                                    "",
		"python -c \"\nimport jax\nif True:\n  jax.devices()\"":                                   "python -c \"\nimport jax\nif True:\n  jax.devices()\"",
		"$ docker run --privileged -v /:/host acme/app:1 serve --port 80":                         "serve --port 80",
		"```python\nimport torch\nif True:\n    torch.ones(1)\n```":                               "cat >reported.py <<'END'\nimport torch\nif True:\n    torch.ones(1)\nEND\npython reported.py",
		"> ```python\n> if True:\n>     END\n> ```":                                               "cat >reported.py <<'END'\nif True:\n    END\nEND\npython reported.py",
		"```julia\nEND\n```\n$ julia -O2 bug.jl":                                                  "cat >bug.jl <<'END_'\nEND\nEND_\njulia -O2 bug.jl",
		">>> torch.__version__\n'2.1'\n>>> torch.ones(1).cuda()\nRuntimeError: x":                 "cat >reported.py <<'END'\nimport torch\ntorch.ones(1).cuda()\nEND\npython reported.py",
		"```python\nTraceback (most recent call last):\n```":                                      "",
		"PS C:\\my app> bun run a.ts":                                                             "bun run a.ts",
		"```shell\nllama-bench -m a.gguf\n```\n```\n./lib/libcudnn.so.9\n```\nBus error":          "llama-bench -m a.gguf",
		"A minimal working example:\n\n```julia\nusing CUDA\n```":                                 "cat >reported.jl <<'END'\nusing CUDA\nEND\njulia reported.jl",
		"# A_B=2 ./bench -m x":                                                                    "./bench -m x",
		"$ docker run --entrypoint python3 acme/app:1 a.py":                                       "python3 a.py",
		">>> import torch\nSegmentation fault":                                                    "cat >reported.py <<'END'\nimport torch\nEND\npython reported.py",
		">>> rng_key = jax.random.PRNGKey(0)\n>>> t.pad_token = t.eos_token\n>>> api_key = 'abc'": "cat >reported.py <<'END'\nimport jax\nrng_key = jax.random.PRNGKey(0)\nt.pad_token = t.eos_token\napi_key = '[hidden]'\nEND\npython reported.py",
		"julia> CUDA.versioninfo()":                                                               "",
	} {
		if got := Read([]byte(report)).Software.Command; got != want {
			t.Errorf("%q\n got %q\nwant %q", report, got, want)
		}
	}
}

func TestSoftwareIsOnlyCommentsUnlessAskedFor(t *testing.T) {
	report := Read([]byte("pip install cupy-cuda12x==13.1.0\npython -c \"import cupy; cupy.ones(2)\""))
	plans(t, report)
	for _, want := range []string{"#   pip: cupy-cuda12x==13.1.0\n", "#     python -c \"import cupy; cupy.ones(2)\"\n", "without their software"} {
		if !strings.Contains(report.Matrix(), want) {
			t.Errorf("no %q in:\n%s", want, report.Matrix())
		}
	}
}

// Each wanted text must be in the recipe or the probe of some cell.
func TestSoftwareVaries(t *testing.T) {
	for report, want := range map[string][]string{
		"It fails on Julia 1.9 and not on 1.10.\n\n$ julia a.jl":                                       {"julia=1.9 ", "julia=1.10 "},
		"Julia Version 1.9.4\n[052768ef] CUDA v5.2.0\n$ julia a.jl\nERROR_ILLEGAL_ADDRESS":             {"julia=1.9.4 ", "julia=1.10 ", "CUDA@5.2.0", "bounds=yes a.jl", "bounds=auto a.jl"},
		"$ cargo run --features cuda --example a":                                                      {"rust ", `--features "cuda" --example`, `--features "" --example`},
		"It broke in torch 2.6.0, and torch 2.4.1 works.\n\nPython version: 3.10.12":                   {"python=3.10 ", "torch==2.6.0 ", "torch==2.4.1 "},
		"numpy==2.1.0\nnumba==0.59.1\nImportError: Numba needs NumPy 1.26 or less":                     {"numpy==2.1.0 ", "numpy==1.26.* ", "numba==0.59.1 "},
		"pip install jax==0.6.1 jaxlib==0.6.1\npython -c 'import jax'":                                 {"jax==0.6.1 jaxlib==0.6.1 ", "jax==0.5.* jaxlib==0.5.* ", "jax==0.* "},
		"GPU: RTX 5090\npip install nvidia-cuda-nvrtc-cu12==12.6.85 nvidia-cuda-runtime-cu12==12.6.77": {"nvrtc-cu12==12.6.85 ", "nvrtc-cu12==12.8.* "},
		"GPU: RX 7900 XT\nROCm: 6.2\nPyTorch version: 2.5.1":                                           {"/whl/rocm6.2"},
		"GPU: A100\nonnxruntime 1.17.0":                                                                {"onnxruntime-gpu==1.17.0 "},
		"GPU: A100\njax: 0.6.0":                                                                        {"jax[cuda12]==0.6.0 "},
		"```python\nMATRIX_SIZE = 8\nprint(f'{matrix.shape}')\n```":                                    {"MATRIX_SIZE = 8"},
		"[pip3] torch==2.5.1+cu121":                                                                    {"torch==2.5.1+cu121 ", "/whl/cu121", "framework/torch"},
		"OS: Debian 12\nii  libpocl2  3.1-3  amd64\nii  libnvidia-ml1  535.216.01-1  amd64":            {"libpocl2 "},
		"OS: Debian 12\nii  libpocl2  3.1-3  amd64\n$ clinfo\nNumber of platforms 0":                   {"libpocl2=3.1-3 clinfo "},
	} {
		var all strings.Builder
		for _, p := range softwarePlans(t, Read([]byte(report))) {
			for r := p.Recipe; r != nil; r = r.Parent {
				all.WriteString(strings.Join(slices.Concat(r.Apt, r.Conda, r.Pip, r.Run), " ") + " " + r.Env["PIP_EXTRA_INDEX_URL"] + "\n")
			}
			all.WriteString(p.Probes[len(p.Probes)-1].Name + p.Probes[len(p.Probes)-1].Script)
		}
		for _, text := range want {
			if !strings.Contains(all.String(), text) || strings.Contains(all.String(), "libnvidia") {
				t.Errorf("%q gave no cell with %q, or one with a driver:\n%s", report, text, Read([]byte(report)).MatrixWithSoftware())
			}
		}
	}
}

func TestTheirSoftwareGetsNoPrivilege(t *testing.T) {
	t.Setenv("CALLERS_SECRET", "s3cr3t")
	for _, text := range []string{
		"$ docker run --privileged --cap-add SYS_ADMIN --ipc host -v /:/mnt -e NVIDIA_DRIVER_CAPABILITIES=all -e LD_PRELOAD=x.so acme/app:1 ./app",
		"$ ./app ${{ env.CALLERS_SECRET }}",
		"$ ./app $\u200b{\x00{ env.CALLERS_SECRET }}",
		"$ ./app ${{ matrix.base }} ${{ '${{' }}",
		"$ ./app\u2028cap_add: [SYS_RAWIO]\u0085ipc: host\rextra_devices: [/dev/sda]",
		"$ AMD_VISIBLE_DEVICES=all MELLANOX_VISIBLE_DEVICES=all APPTAINER_BIND=/ ./app",
		"$ docker run --security-opt seccomp=unconfined --device /dev/sda --ulimit memlock=-1 --pid host --user 0 acme/app:1 ./app",
		"```python\nprint('${{ env.CALLERS_SECRET }}')\n```",
		"export CUDA_A='${{ env.CALLERS_SECRET }}'\n$ ./app",
		"```python\nx = 1\nEND\nmounts: ['/:/mnt']\n```",
		"pip install cap_add==1.0 entrypoint==2.0\npython -c 'import cap_add, entrypoint'",
		"pip install --index-url http://localhost/x -e git+https://localhost/y x.whl\n$ ./app --token s3cr3t",
	} {
		report := Read([]byte(text))
		plans(t, report)
		for _, p := range softwarePlans(t, report) {
			all := p.Probes[len(p.Probes)-1].Script
			if p.Recipe != nil {
				all += strings.Join(p.Recipe.Pip, " ")
			}
			if len(p.Mounts)+len(p.Settings.Env) > 0 || regexp.MustCompile(`s3cr3t|SYS_ADMIN|localhost|whl`).MatchString(all) {
				t.Errorf("%q gave:\n%s", text, report.MatrixWithSoftware())
			}
		}
	}
}

// The probe's script is run here by real shells, with ./app standing for the program.
func TestTheProbeTellsTheReportedFailureFromAnother(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("cells run on Linux")
	}
	const other = 77
	for _, c := range []struct {
		shown, app string
		status     int
	}{
		{"RuntimeError: CUDA error: no kernel image is available for execution on the device", "echo 'X: No kernel image is available for execution on the device'; exit 3", 3},
		{"RuntimeError: CUDA error: no kernel image is available for execution on the device", "echo 'CUDA out of memory'; exit 3", other},
		{"RuntimeError: CUDA error: no kernel image is available for execution on the device", "echo fine", 0},
		{"No GPU found, falling back to CPU", "echo 'Falling back to cpu.' >&2", 1},
		{"libfoo.so.1: cannot open shared object file", "echo 'libfoo.so.1: cannot open shared object file'; exit 127", 127},
		{"libfoo.so.1: cannot open shared object file", "echo 'libbar.so.1: cannot open shared object file'; exit 127", other},
		{"a.so: undefined symbol: _Z1f", "echo '/b/a.so: undefined symbol: _Z1f'; exit 1", 1},
		{"a.so: undefined symbol: _Z1f", "echo '/b/a.so: undefined symbol: _Z1g'; exit 1", other},
		{"ValueError: /home/a/x.bin has 12 rows at 0x7f00", "echo 'ValueError: /tmp/x.bin has 40 rows at 0xab'; exit 1", 1},
		{"ValueError: /home/a/x.bin has 12 rows at 0x7f00", "echo 'KeyError: rows'; exit 1", other},
		{"Number of platforms    0", "echo 'Number of platforms   0'", 1},
		{"Number of platforms    0", "echo 'Number of platforms   10'", 0},
		{"[opencl:cpu:0] Intel(R) OpenCL", "echo '[opencl:cpu:0] Intel'", 1},
		{"[opencl:cpu:0] Intel(R) OpenCL", "echo '[opencl:cpu:0] Intel'; echo '[opencl:gpu:1] Intel'", 0},
		{"deviceType = PHYSICAL_DEVICE_TYPE_CPU", "echo PHYSICAL_DEVICE_TYPE_CPU", 1},
		{"deviceType = PHYSICAL_DEVICE_TYPE_CPU", "echo PHYSICAL_DEVICE_TYPE_CPU; echo PHYSICAL_DEVICE_TYPE_DISCRETE_GPU", 0},
		{"It silently falls back to the CPU.", "echo done", other},
		{"Segmentation fault", "kill -SEGV $$", 139},
		{"Segmentation fault", "kill -ABRT $$", other},
		{"Segmentation fault", "", other},
		{"The output is garbage.", "echo 42", other},
		{"It stops.", "exit 2", 2},
		{"It stops.", "absent | grep Device", other},
		{"RuntimeError: no device", "absent | cat", other},
	} {
		probes := softwarePlans(t, Read([]byte("$ ./app\n"+c.shown)))[0].Probes
		dir := t.TempDir()
		if c.app != "" {
			if err := os.WriteFile(filepath.Join(dir, "app"), []byte("#!/bin/sh\nulimit -c 0\n"+c.app), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		for _, shell := range [][]string{{"bash", "-eo", "pipefail", "-c"}, {"sh", "-ec"}} {
			cmd := exec.Command(shell[0], append(shell[1:], probes[len(probes)-1].Script)...)
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
			if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("%s: for %q, %q gave %d, want %d:\n%s", shell[0], c.shown, c.app, cmd.ProcessState.ExitCode(), c.status, output)
			}
		}
	}
}

// Each worked example's report must lead to its program, and to the axis that decides it.
func TestTheWorkedExamples(t *testing.T) {
	for name, want := range map[string]map[string]string{
		"stream-teardown": {"env." + overrideName: "10.3.0"},
		"managed-copy":    {"platform": "linux", "backend": "sycl"},
		"gc-segfault":     {"pkg_binding": "0.1", "bun": "1.2"},
		"illegal-address": {"julia": "1.10", "bounds": "yes"},
		"struct-size":     {"feature": ""},
	} {
		text, err := os.ReadFile(filepath.Join("../../docs/examples", name, "report.txt"))
		if err != nil {
			t.Fatal(err)
		}
		cells := softwarePlans(t, Read(text))
		if probes := cells[0].Probes; probes[len(probes)-1].Name != "reported" {
			t.Errorf("%s: the failing program is not run", name)
		}
		for axis, value := range want {
			has := func(p matrix.Plan) bool { v, ok := p.Axes[axis]; return ok && !v.Null && v.Text == value }
			if has(cells[0]) || !slices.ContainsFunc(cells, has) {
				t.Errorf("%s: %s=%s is no neighbour of the reporter's cell:\n%s", name, axis, value, Read(text).MatrixWithSoftware())
			}
		}
	}
}
