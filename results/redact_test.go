package results_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

func TestRedact(t *testing.T) {
	const uuid = "GPU-5c1f0a7e-1234-4abc-9def-0123456789ab"
	plan := example.Run("",
		example.Cell("host=tyrell platform=linux env.DATA=/srv/nexus/a image=registry.wallace.com/team/app:1", "a:not-run"),
		example.Cell("host=gaff platform=linux env.DATA=/srv/nexus/b image=nvcr.io/nvidia/cuda:12.4.1", "a:not-run"))
	plan.File = "/home/deckard/nexus/matrix.yaml"
	cell := &plan.Cells[0]
	cell.Host, cell.Inputs, cell.Settings["user"] = "tyrell", "fingerprint", results.Value{Text: "rachael:rachael"}
	cell.Launch = &results.Launch{Mounts: []results.Mount{{Source: "/srv/nexus"}}}
	cell.Facts = results.Facts{
		GPU: "RTX 4090", GPUUUID: uuid, Driver: "550.54.14", Kernel: "5.15.153.1-microsoft-standard-WSL2",
		Libraries: []string{"/usr/lib/x86_64-linux-gnu/libcuda.so.1", "/home/deckard/.conda/lib/libcudart.so.12"},
	}
	journal := create(t, filepath.Join(t.TempDir(), "nexus"), plan)
	check := example.Check("a:crash")
	check.Reason, check.Notes = "lost ssh://pris@192.168.7.31 on Tyrell", []string{"Xid 79 on " + uuid}
	record(t, journal, cell.ID, check, "deckard and rachael on batty, as roy\nCUDA error 700\n")
	original := finish(t, journal)
	before := jsonOf(t, original)

	text := jsonOf(t, original.Redact([]string{"batty.example.org"}, []string{"roy"}))
	for private := range strings.FieldsSeq("tyrell gaff nexus wallace deckard rachael pris 192.168 batty roy 5c1f0a7e fingerprint") {
		if strings.Contains(strings.ToLower(text), private) {
			t.Errorf("%q is still there", private)
		}
	}
	for _, kept := range []string{
		"RTX 4090", "550.54.14", cell.Facts.Kernel, cell.Facts.Libraries[0], "libcudart.so.12", "nvcr.io/nvidia/cuda:12.4.1", "CUDA error 700", `"matrix.yaml"`,
	} {
		if !strings.Contains(text, kept) {
			t.Errorf("%q is gone", kept)
		}
	}
	if jsonOf(t, original) != before {
		t.Error("the run itself was changed")
	}

	sent := open(t, write(t, filepath.Join(t.TempDir(), "sent.json"), text))
	for _, axis := range []string{"host", "env.DATA"} {
		if a, b := sent.Cells[0].Axes[axis], sent.Cells[1].Axes[axis]; a.Equal(b) {
			t.Errorf("both cells have %s=%s", axis, a)
		}
	}
	merged := merge(t, sent, plan)
	wantStatuses(t, merged, "a:crash | a:not-run")
	if got := logOf(t, merged, merged.Cells[0].Checks[0]); !strings.HasSuffix(got, "CUDA error 700\n") || merged.Cells[0].Axes["host"].Text != "tyrell" {
		t.Errorf("merged: log %q, axes %v", got, merged.Cells[0].Axes)
	}
}

func TestRedactHidesSecretVariables(t *testing.T) {
	cell := example.Suite("env.MODE=a-long-but-public-label env.API_KEY=hunter2", "fail +t::a[/home/deckard/x] -t.io::b")
	maps.Copy(cell.Settings, example.Axes("env.LICENCE=correcthorsebattery caller.HF_TOKEN=tyrell1 env.POCL_DEVICES=pthread-and-basic env.THREADS=4"))
	cell.Launch = &results.Launch{Probes: map[string]results.Command{"tests": {Env: map[string]*string{"DB_PASSWORD": new("nexus6")}}}}
	cell.Packages = example.Packages("curand=10.3.5.147")
	check := &cell.Checks[0]
	check.Output = "hunter2 correcthorsebattery tyrell1 ghp_" + strings.Repeat("batty", 7)
	check.Cases.Failed[0].Message = "nexus6 was refused"
	check.Used = results.Used{Devices: []string{}, Libraries: []string{"/home/deckard/libpocl.so"}}
	run := example.Run("", cell)
	before := jsonOf(t, run)
	text := jsonOf(t, run.Redact(nil, nil))
	for private := range strings.FieldsSeq("hunter2 correcthorse tyrell1 nexus6 batty deckard") {
		if strings.Contains(text, private) {
			t.Errorf("%q is still there", private)
		}
	}
	for _, kept := range []string{"a-long-but-public-label", "pthread-and-basic", `"4"`, "10.3.5.147", "t.io::b", "was refused", `"devices": []`, "libpocl.so"} {
		if !strings.Contains(text, kept) {
			t.Errorf("%q is gone", kept)
		}
	}
	if jsonOf(t, run) != before {
		t.Error("the run itself was changed")
	}
}
