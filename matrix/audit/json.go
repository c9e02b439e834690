package audit

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/gpucode"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

type fileJSON struct {
	Path            string   `json:"path"`
	CPU             string   `json:"cpu_arch,omitempty"`
	SASS            []string `json:"sass"`
	PTX             []string `json:"ptx"`
	PTXVersion      string   `json:"ptx_isa"`
	GFX             []string `json:"gfx"`
	SPIRV           bool     `json:"spirv,omitempty"`
	Glibc           string   `json:"glibc"`
	Glibcxx         string   `json:"glibcxx"`
	Needed          []string `json:"needed"`
	ExecutableStack bool     `json:"executable_stack,omitempty"`
}

type targetJSON struct {
	GPU          string        `json:"gpu"`
	Driver       string        `json:"driver"`
	OS           string        `json:"os"`
	ROCm         string        `json:"rocm,omitempty"`
	Verdict      judge.Verdict `json:"verdict"`
	Reason       string        `json:"reason"`
	OldestDriver string        `json:"oldest_driver,omitempty"`
	OldestROCm   string        `json:"oldest_rocm,omitempty"`
	Notes        []string      `json:"notes,omitempty"`
	Was          judge.Verdict `json:"was,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (r *Report) MarshalJSON() ([]byte, error) {
	report := struct {
		Files         []fileJSON   `json:"files"`
		Targets       []targetJSON `json:"targets"`
		OldestSystems []string     `json:"oldest_systems,omitempty"`
		Lost          []targetJSON `json:"lost,omitempty"`
	}{Files: []fileJSON{}, OldestSystems: r.oldestSystems()}
	for _, file := range r.release.Files() {
		report.Files = append(report.Files, describe(file))
	}
	for _, target := range r.targets {
		report.Targets = append(report.Targets, target.describe(""))
	}
	for _, loss := range r.lost {
		report.Lost = append(report.Lost, loss.describe(loss.was))
	}
	return json.Marshal(report)
}

func (t judged) describe(was judge.Verdict) targetJSON {
	described := targetJSON{
		GPU: t.GPU, Driver: t.Target.Driver, OS: t.OS, ROCm: t.Target.ROCm,
		Verdict: t.Verdict, Reason: t.Text(), OldestROCm: t.Finding.ROCm, Notes: t.Notes, Was: was,
	}
	if t.Finding.Driver > 0 {
		described.OldestDriver = strconv.Itoa(t.Finding.Driver)
	}
	return described
}

// describe takes several files together, but for the fields that are one file's.
func describe(files ...*object.File) fileJSON {
	described := fileJSON{SASS: []string{}, PTX: []string{}, GFX: []string{}}
	lists := map[gpucode.Kind]*[]string{gpucode.SASS: &described.SASS, gpucode.PTX: &described.PTX, gpucode.GFX: &described.GFX}
	raise := func(floor *string, to string) {
		if to != "" && (*floor == "" || version.Compare(to, *floor) > 0) {
			*floor = to
		}
	}
	for _, entry := range judge.Entries(files...) {
		if list := lists[entry.Kind]; list != nil {
			*list = slices.Compact(append(*list, entry.Name()))
		}
		raise(&described.PTXVersion, entry.ISA)
		described.SPIRV = described.SPIRV || entry.Kind == gpucode.SPIRV
	}
	for _, file := range files {
		raise(&described.Glibc, judge.Newest(file, "GLIBC"))
		raise(&described.Glibcxx, judge.Newest(file, "GLIBCXX"))
		described.Path, described.Needed, described.ExecutableStack = file.Name, append([]string{}, file.Needed...), file.ExecutableStack
		if file.Machine != 0 {
			described.CPU = judge.CPUName(file.Machine)
		}
	}
	return described
}
