package audit

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

// A page is what a report says to people, apart from how a format writes it.
type page struct {
	// facts holds a label and its text, and a table's first row is its head.
	facts      [][]string
	main, lost [][]string
	closing    []string
}

func (r *Report) page() page {
	p := page{facts: r.facts()}
	if r.named {
		p.main = [][]string{{"GPU", "Driver", "System", "Verdict", "Needs", "Why"}}
		for _, t := range r.targets {
			p.main = append(p.main, []string{t.GPU, t.Target.Driver, t.OS, string(t.Verdict), needs(t.Finding), r.why(t.Finding)})
		}
	} else {
		p.main, p.closing = r.overview()
	}
	for _, t := range r.targets {
		for _, note := range t.Notes {
			if note += "."; !slices.Contains(p.closing, note) {
				p.closing = append(p.closing, note)
			}
		}
	}
	if len(r.lost) > 0 {
		p.lost = [][]string{{"GPU", "Driver", "System", "Was", "Now", "Why"}}
	} else if r.compared {
		p.closing = append(p.closing, "Nothing that the baseline reached is lost.")
	}
	for _, l := range r.lost {
		driver := l.Target.Driver
		if l.Target.ROCm != "" {
			driver = "ROCm " + l.Target.ROCm
		}
		p.lost = append(p.lost, []string{l.GPU, driver, l.OS, string(l.was), string(l.Verdict), r.why(l.Finding)})
	}
	p.closing = append(p.closing, `Nothing was run: "clear" means only that the files hold nothing against a target.`)
	return p
}

// needs names the oldest driver or ROCm.
func needs(f judge.Finding) string {
	if f.Driver > 0 {
		return "driver " + strconv.Itoa(f.Driver)
	}
	return after("ROCm ", f.ROCm)
}

// why names a file briefly, and only where it could be another.
func (r *Report) why(f judge.Finding) string {
	files := r.release.Files()
	base := path.Base(f.File)
	withCode := slices.DeleteFunc(slices.Clone(files), func(file *object.File) bool { return len(file.Code.Modules) == 0 })
	switch {
	case len(files) == 1, f.Verdict == judge.Clear, len(withCode) == 1 && withCode[0].Name == f.File:
		f.File = ""
	case !slices.ContainsFunc(files, func(other *object.File) bool { return other.Name != f.File && path.Base(other.Name) == base }) && f.File != "":
		f.File = base
	}
	return f.Text()
}

func (r *Report) facts() (facts [][]string) {
	add := func(label string, words ...string) {
		if text := strings.Join(strings.Fields(strings.Join(words, " ")), " "); text != "" {
			facts = append(facts, []string{label, text})
		}
	}
	files := r.release.Files()
	var withCode, cpus []string
	for _, file := range files {
		if len(file.Code.Modules) > 0 {
			withCode = append(withCode, path.Base(file.Name))
		}
		if cpu := judge.CPUName(file.Machine); file.Machine != 0 && !slices.Contains(cpus, cpu) {
			cpus = append(cpus, cpu)
		}
	}
	const mostNames = 3
	if len(withCode) > mostNames {
		withCode = []string{fmt.Sprint(len(withCode), " of them")}
	}
	count := fmt.Sprint(len(files), " binaries")
	if len(files) == 1 {
		count = "1 binary"
	}
	add("Files", count+after(" for ", strings.Join(cpus, " and "))+",", cmp.Or(after("with GPU code in ", strings.Join(withCode, ", ")), "with no GPU code"))
	if len(cpus) > 1 && slices.Contains(cpus, "amd64") {
		add("Judged", "those for amd64, unless a target has another CPU")
	}
	all := describe(files...)
	add("SASS", all.SASS...)
	add("PTX", strings.Join(all.PTX, " "), after("in version ", all.PTXVersion))
	add("AMD", all.GFX...)
	if all.SPIRV {
		add("Portable", "SPIR-V")
	}
	add("Symbols", after("GLIBC_", all.Glibc), after("GLIBCXX_", all.Glibcxx))
	add("Oldest systems", strings.Join(r.oldestSystems(), ", "))
	return facts
}

// after returns "" for an empty text.
func after(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// oldestSystems names the oldest release of each family that the files would load
// on, and any newer one that refuses them.
func (r *Report) oldestSystems() (names []string) {
	if !r.release.NeedsSystem() {
		return nil
	}
	reached := map[string]bool{}
	for _, system := range compat.Systems() {
		switch f := r.release.Judge(judge.Target{OS: system.Name()}); {
		case f.Verdict != judge.Cannot && !reached[system.Family]:
			names, reached[system.Family] = append(names, system.Name()), true
		case f.Verdict == judge.Cannot && reached[system.Family]:
			names = append(names, "but not "+system.Name())
		}
	}
	if len(names) == 0 {
		return []string{"none that the tables know"}
	}
	return names
}

// overview has a row for each generation of the vendors that the files have code
// for, and a sentence for each other vendor.
func (r *Report) overview() (rows [][]string, others []string) {
	rows = [][]string{{"GPU", "Such as", "Verdict", "Needs", "Why"}}
	arm := slices.ContainsFunc(r.release.Files(), func(f *object.File) bool { return judge.CPUName(f.Machine) == "arm64" })
	var before compat.GPU
	for _, t := range r.targets {
		gpu, _ := compat.FindGPU(t.GPU)
		if gpu.Tegra && !arm {
			continue
		}
		if !r.release.HasCodeFor(gpu.Vendor) {
			if gpu.Vendor != before.Vendor {
				t.File = ""
				others = append(others, fmt.Sprintf("%s: %s (%s).", gpu.Vendor, t.Verdict, t.Text()))
			}
			before = gpu
			continue
		}
		row, last := []string{gpu.Arch, gpu.Examples, string(t.Verdict), needs(t.Finding), r.why(t.Finding)}, rows[len(rows)-1]
		// Code for the first GPU of a generation runs on the others, so one remedy serves them all.
		// From sm_70 to sm_89, each is known as a generation of its own.
		generation := gpu.Vendor == compat.NVIDIA && !gpu.Tegra && gpu.SM()/10 == before.SM()/10 && (gpu.SM() < 70 || gpu.SM() > 89)
		if before = gpu; generation && slices.Equal(row[2:4], last[2:4]) && t.Verdict != judge.Partial && t.Verdict != judge.Unknown {
			last[0], last[1] = last[0]+", "+row[0], last[1]+", "+row[1]
			continue
		}
		rows = append(rows, row)
	}
	if len(rows) == 1 {
		return nil, others
	}
	return rows, others
}
