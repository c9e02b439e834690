package repro

import (
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// plans returns the cells of a report's matrix, which must be able to run and
// must do nothing but run the built-in probes in a container.
func plans(t *testing.T, report *Report) []matrix.Plan {
	t.Helper()
	text := report.Matrix()
	m, err := matrix.Parse([]byte(text), "repro.yaml", matrix.Options{})
	if err == nil {
		err = m.Runnable()
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	all := harmlessPlans(t, m, text)
	for _, p := range all {
		command := slices.ContainsFunc(p.Probes, func(probe matrix.Probe) bool { return probe.Script != "" || probe.Argv != nil })
		if command || !isOurRecipe(p.Recipe) {
			t.Fatalf("the matrix does more than it should:\n%s", text)
		}
	}
	return all
}

// isOurRecipe allows only a distribution with the packages of Vulkan or PoCL, which no stock image has.
func isOurRecipe(r *matrix.Recipe) bool {
	foreign := func(name string) bool {
		return !slices.Contains([]string{"libvulkan1", "libegl1", "libxext6", "mesa-vulkan-drivers", "ocl-icd-libopencl1", "pocl-opencl-icd"}, name)
	}
	return r == nil || reflect.DeepEqual(*r, matrix.Recipe{Name: r.Name, From: r.From, Apt: r.Apt}) && !slices.ContainsFunc(r.Apt, foreign)
}

// cellsOf lists a matrix's cells as the values of some settings.
func cellsOf(t *testing.T, report string, settings ...string) []string {
	t.Helper()
	var rows []string
	for _, p := range plans(t, Read([]byte(report))) {
		var row []string
		for _, name := range settings {
			if v, ok := p.SettingValues()[name]; ok && !v.Null {
				row = append(row, v.String())
			} else {
				row = append(row, "-")
			}
		}
		rows = append(rows, strings.Join(row, " | "))
	}
	return rows
}

func TestEveryMatrixCanRun(t *testing.T) {
	all := allSamples(t)
	if testing.Short() {
		all = samples(t, "threads")
	}
	for _, s := range append(all, sample{name: "empty"}, sample{name: "cut-off tag", text: "FROM nvidia/cuda:10.1-"}) {
		t.Run(s.name, func(t *testing.T) {
			report := Read([]byte(s.text))
			plans(t, report)
			softwarePlans(t, report)
		})
	}
}

func TestNeighbours(t *testing.T) {
	got := cellsOf(t, "It fails under WSL2 on my RTX 3080, driver 31.0.15.5186, CUDA 12.4.\n\n$ CUDA_MODULE_LOADING=EAGER ./app\n",
		"gpu", "driver", "platform", "image", "env.CUDA_MODULE_LOADING")
	want := []string{
		"*rtx 3080* | 551.86 | wsl | nvidia/cuda:12.4-runtime-ubuntu22.04 | EAGER",
		"*rtx 3080* | 551.86 | wsl | nvidia/cuda:12.4-runtime-ubuntu22.04 | -",
		"*rtx 3080* | 551.86 | wsl | nvidia/cuda:12.3-runtime-ubuntu22.04 | EAGER",
		"*rtx 3080* | 551.86 | wsl | nvidia/cuda:12.5-runtime-ubuntu22.04 | EAGER",
		"*rtx 3080* | >=550 <555 | linux | nvidia/cuda:12.4-runtime-ubuntu22.04 | EAGER",
		"- | - | - | nvidia/cuda:12.4-runtime-ubuntu22.04 | EAGER",
		"- | - | - | nvidia/cuda:12.4-runtime-ubuntu22.04 | -",
		"- | - | - | nvidia/cuda:12.3-runtime-ubuntu22.04 | EAGER",
		"- | - | - | nvidia/cuda:12.5-runtime-ubuntu22.04 | EAGER",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNeighboursDoNotChangeTheReportersBase(t *testing.T) {
	want := []string{
		"nvidia/cuda:11.7-runtime-ubuntu22.04",
		"nvidia/cuda:11.6-runtime-ubuntu20.04", "nvidia/cuda:11.7-runtime-ubuntu20.04", "nvidia/cuda:11.8-runtime-ubuntu20.04",
	}
	if diff := cmp.Diff(want, cellsOf(t, "OS: Ubuntu 22.04\nCUDA: 11.7", "image")[:4]); diff != "" {
		t.Error(diff)
	}
}

func TestTheImageHasTheReportersSystemOrSaysSo(t *testing.T) {
	for _, c := range []struct{ report, image, departs string }{
		{"On Debian 12 it fails.\nexport POCL_DEVICES=cpu", "debian:12", ""},
		{"OS: Ubuntu 20.04.6 LTS", "ubuntu:20.04", ""},
		{"OS: Rocky Linux 9.4", "rockylinux/rockylinux:9", ""},
		{"OS: Arch Linux", "archlinux:latest", ""},
		{"OS: Gentoo", "debian:13", "on gentoo, so one on debian 13"},
		{"OS: Ubuntu 20.04\nCUDA: 12.4", "nvidia/cuda:12.4-runtime-ubuntu20.04", ""},
		{"OS: Ubuntu\nCUDA: 12.4", "nvidia/cuda:12.4-runtime-ubuntu22.04", ""},
		{"OS: RHEL 8.9\nCUDA: 12.4", "nvidia/cuda:12.4-runtime-ubi8", ""},
		{"OS: Ubuntu 18.04\nCUDA: 12.4", "nvidia/cuda:12.4-runtime-ubuntu22.04", "on ubuntu 18.04, so one on ubuntu 22.04"},
		{"OS: Ubuntu 20.04\nROCm: 6.1", "rocm/dev-ubuntu-20.04:6.1", ""},
		{"OS: Fedora 40\nROCm: 6.1", "rocm/dev-ubuntu-22.04:6.1", "on fedora 40, so one on ubuntu 22.04"},
	} {
		text := Read([]byte(c.report)).Matrix()
		_, note, _ := strings.Cut(text, "# No stock image of this stack is known ")
		note, _, _ = strings.Cut(note, " stands in.")
		if image := cellsOf(t, c.report, "image")[0]; image != c.image || note != c.departs {
			t.Errorf("%q gave %s:\n%s", c.report, image, text)
		}
	}
}

func TestStockImagesHaveTheirVendorsNames(t *testing.T) {
	for report, want := range map[string][]string{
		"oneAPI: 2024.1": {
			"intel/oneapi-basekit:2024.1-devel-ubuntu22.04",
			"intel/oneapi-basekit:2024.0-devel-ubuntu22.04", "intel/oneapi-basekit:2024.2-0-devel-ubuntu22.04",
		},
		"oneAPI: 2026.0": {
			"intel/oneapi-toolkit:2026.0-devel-ubuntu22.04",
			"intel/oneapi-basekit:2025.3-0-devel-ubuntu22.04", "intel/oneapi-toolkit:2026.1-devel-ubuntu22.04",
		},
		"ROCm: 7.11": {"rocm/dev-ubuntu-22.04:7.2", "rocm/dev-ubuntu-22.04:7.1", "rocm/dev-ubuntu-22.04:7.14-full"},
		// There is a driver for 12.7, but no toolkit.
		"CUDA: 12.7": {"nvidia/cuda:12.6-runtime-ubuntu22.04", "nvidia/cuda:12.5-runtime-ubuntu22.04", "nvidia/cuda:12.8-runtime-ubuntu22.04"},
	} {
		if diff := cmp.Diff(want, cellsOf(t, report, "image")); diff != "" {
			t.Errorf("%s:\n%s", report, diff)
		}
	}
}

func TestAModelSelectsOnlyItsLike(t *testing.T) {
	for _, c := range []struct{ model, same, other string }{
		{"l4", "nvidia l4", "nvidia l40s"},
		{"a100", "nvidia a100-sxm4-40gb", "nvidia a10"},
		{"uhd 770", "intel uhd graphics 770", "intel uhd graphics 630"},
	} {
		same, _ := path.Match(modelGlob(c.model), c.same)
		other, _ := path.Match(modelGlob(c.model), c.other)
		if !same || other {
			t.Errorf("%s: %v for %s, and %v for %s", modelGlob(c.model), same, c.same, other, c.other)
		}
	}
}

func TestTheFooterMakesTheRuntimeAnAxis(t *testing.T) {
	blocks, footer, _ := strings.Cut(Read([]byte("Julia Version 1.9.4\nCUDA: 12.2")).Matrix(), "describe it yourself:\n#")
	m, err := matrix.Parse([]byte(blocks+strings.ReplaceAll(footer, "\n# ", "\n")), "repro.yaml", matrix.Options{})
	if err == nil {
		err = m.Runnable()
	}
	if err != nil {
		t.Fatal(err)
	}
	recipe := m.Plan(m.Cells[len(m.Cells)-1]).Recipe
	if recipe == nil || recipe.From != "nvidia/cuda:12.2-runtime-ubuntu22.04" || !slices.Equal(recipe.Conda, []string{"julia=1.9.4"}) {
		t.Errorf("the last cell's recipe is %+v", recipe)
	}
}

func TestOverrideStaysWithItsGPU(t *testing.T) {
	for _, report := range []string{
		"GPU: gfx1031", "GPU: RX 6700 XT", "GPU: RX 6800M", "GPU: gfx1031\nexport HSA_OVERRIDE_GFX_VERSION=10.3.0",
		"GPU: gfx1031\nexport HSA_OVERRIDE_GFX_VERSION=",
	} {
		rows := cellsOf(t, report, "gpu", "env."+overrideName)
		gpu, _, _ := strings.Cut(rows[0], " | ")
		if !slices.Contains(rows, gpu+" | 10.3.0") || !slices.Contains(rows, gpu+" | -") || slices.Contains(rows, "- | 10.3.0") {
			t.Errorf("%q gave %q", report, rows)
		}
	}
	if rows := cellsOf(t, "GPU: RX 6800 XT", "env."+overrideName); slices.Contains(rows, "10.3.0") {
		t.Errorf("a native target got an override: %q", rows)
	}
}

func TestAStrangersValuesStayOut(t *testing.T) {
	report := Read([]byte(`FROM host
image: host
$ docker run --privileged -v /:/mnt -e NVIDIA_DISABLE_REQUIRE=1 -e CUDA_VISIBLE_DEVICES=0 host ./attack
export LD_PRELOAD=attack.so BASH_ENV=attack
export HSA_TOOLS_LIB=attack.so
export NCCL_DEBUG_FILE=attack
export NCCL_NET_PLUGIN=attack
export CUDA_INJECTION64_PATH=attack
export CUDA_A='$(attack)'
export CUDA_B='${{ matrix.attack }}'
export CUDA_C='1", attack: "'
export CUDA_D=../attack
GPU 0: NVIDIA RTX 3090"; attack (UUID: x)
`))
	if text := report.Matrix(); strings.Contains(text, "attack") || strings.Contains(text, "/mnt") {
		t.Errorf("the matrix holds the report's text:\n%s", text)
	}
	for _, p := range plans(t, report) {
		if _, ok := p.Settings.Env["CUDA_VISIBLE_DEVICES"]; !ok || len(p.Settings.Env) != 1 {
			t.Errorf("the variables are %v", p.Settings.Env)
		}
	}
}

func TestSecretsAreNeverCopied(t *testing.T) {
	for _, line := range []string{
		"docker run -e HF_TOKEN=s3cr3t -e CUDA_VISIBLE_DEVICES=0 nvidia/cuda:12.4.1-base-ubuntu22.04",
		"docker run nvidia/cuda:12.4.1-base-ubuntu22.04 serve --api-key s3cr3t",
		`export AWS_SECRET_ACCESS_KEY="a s3cr3t b" CUDA_VISIBLE_DEVICES=0`,
		`$env:NGC_API_KEY = 's3cr3t'`,
		`os.environ["WANDB_KEY"] = "s3cr3t"`,
		"ENV DB_PASSWORD s3cr3t",
		"environment:\n  - CUDA_LICENSE_KEY=s3cr3t\n  POSTGRES_PASSWORD: s3cr3t",
		"env:\n- name: HF_TOKEN\n  value: s3cr3t",
		"$ echo $HF_TOKEN\ns3cr3t",
		"On Ubuntu 22.04 I set **MY\\_KEY**=s3cr3t",
		"On Ubuntu 22.04 my password is s3cr3t and it fails",
		"export HTTPS_PROXY=http://me:s3cr3t@proxy.example:3128",
		"export CUDA_X=hf_s3cr3tabcdefghijklmnop",
		"export CUDA_X=s3cr3t9f8e7d6c5b4a39281706f5e4d3c2b1a0",
		"Segmentation fault after curl -H 'Authorization: Bearer s3cr3t'",
	} {
		report := Read([]byte(line))
		data, err := json.Marshal(report)
		if all := string(data) + report.Matrix(); err != nil || strings.Contains(all, "s3cr3t") {
			t.Errorf("%q gave %s, %v", line, data, err)
		}
	}
	report := Read([]byte("$ HF_TOKEN=x NEOReadDebugKeys=1 TOKENIZERS_PARALLELISM=false ./app"))
	if !slices.Equal(report.Withheld, []string{"HF_TOKEN"}) || len(report.Facts.Env) != 2 {
		t.Errorf("got %+v", report)
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples(f, "threads")[:8] {
		f.Add([]byte(s.text))
	}
	f.Add([]byte("\xff\xfeG\x00P\x00U\x00:\x00"))
	f.Add([]byte("It works without:\n```\nFROM a/b:cuda99999999999999999999.1\n<!-- İ -->&#x1b;[2J"))
	f.Add([]byte("$ pip install jax==0.4.1 \\\n  numpy\n```py\nimport jax\n```\n$ python a.py 'b\nc'\nValueError: d\nIt works with jax 0.4.0."))
	f.Fuzz(func(t *testing.T, data []byte) {
		report := Read(data)
		for _, s := range report.Sources {
			if s.Line < 1 || s.Text == "" || strings.ContainsFunc(s.Text+s.Value, unicode.IsControl) {
				t.Errorf("source %+v", s)
			}
		}
		plans(t, report)
		softwarePlans(t, report)
	})
}
