package run

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestACellsTargetPrefersWhatWasObserved(t *testing.T) {
	for name, c := range map[string]struct {
		settings matrix.Settings
		facts    results.Facts
		want     judge.Target
	}{
		"claims": {
			settings: matrix.Settings{GPU: "*T4*", Driver: "<550", Image: "nvidia/cuda:12.4.1-devel-ubi8"},
			want:     judge.Target{GPU: "*T4*", Driver: "<550", OS: "rhel 8", Customized: true},
		},
		"a name that only looks like a system's": {settings: matrix.Settings{Image: "ubiquity/almanac:9"}},
		"forward compatibility": {
			settings: matrix.Settings{GPU: "sm_8*", Driver: "535"},
			facts:    results.Facts{GPU: "NVIDIA A100", Arch: "sm_80", Driver: "535.104.05", ForwardCompat: "575.57", OS: "Debian GNU/Linux 12 (bookworm)"},
			want:     judge.Target{GPU: "sm_80", Driver: "575.57", OS: "debian 12", Customized: true},
		},
		"an override": {
			facts: results.Facts{Arch: "gfx1031", OverrideArch: "gfx1030", Driver: "6.8.5", Toolkit: "6.1"},
			want:  judge.Target{GPU: "gfx1030", ROCm: "6.1"},
		},
		"a CPU": {facts: results.Facts{Device: "cpu", GPU: "cpu-haswell", Driver: "550"}},
	} {
		if got := targetOf(matrix.Plan{Settings: c.settings}, results.Cell{Facts: c.facts}, nil); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAuditGlobsStartAtAFolderWhoseNameIsNoPattern(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "[a]", "ci")
	wheel := filepath.Join(filepath.Dir(dir), "a.whl")
	testbed.Must(t, os.MkdirAll(dir, 0o755))
	testbed.Must(t, os.WriteFile(wheel, nil, 0o644))
	for glob, want := range map[string][]string{"../*.whl": {wheel}, "./../ci/../a.whl": {wheel}, ".": {dir}, "*.whl": nil} {
		if got := expand(dir, glob); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", glob, got, want)
		}
	}
}
