package repro

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
)

const (
	overrideName = "HSA_OVERRIDE_GFX_VERSION"
	// mostVariables keeps a pasted `env` from making a hundred cells.
	mostVariables = 8
)

// A variable is copied only if a GPU runtime reads it and it can name no file:
// many load code or write logs. NVIDIA_* and AMD_VISIBLE_DEVICES instruct a
// container toolkit on the host, and stay out too.
var (
	loadsOrWrites = lazy.Regexp(`PATH|FILE|DIR|LIB|HOME|ROOT|PLUGIN|INJECT|PRELOAD|TOOLS|ADAPTER|DRIVERS|LAYER|DUMP|PIPE|FLAGS|OPTIONS|` +
		`APPEND|COMPILER|CMD|COMMAND|NAME|ADDR|COMM_ID|SERVER|URL|VENDORS|_CC$|_CXX$`)
	plainValue    = lazy.Regexp(`^(?:[\w,:=+*-][\w.,:=+*-]{0,63})?$`)
	plainOverride = lazy.Regexp(`^(?:\d{1,2}\.\d{1,2}\.\d{1,2})?$`)

	// Where the reporter's own code runs anyway, a variable may name files of the
	// container. These still stay out: they act on the host, on gpumatrix or on
	// the probe's shell, or they would hide what the recipe has installed.
	neverCopied    = matches(`^(?:(?:NVIDIA|GPUMATRIX|MATRIX|DOCKER|APPTAINER|SINGULARITY|BASH|CONDA)\w*|LD_PRELOAD|LD_AUDIT|ENV|PATH|HOME|SHELLOPTS|IFS|TMPDIR|VIRTUAL_ENV|PYTHONHOME)$`)
	asksForDevices = matches(`^(?:AMD|MELLANOX|HABANA|ASCEND)_VISIBLE_DEVICES$`)
	variableName   = matches(`^[A-Za-z_]\w{0,80}$`)
	pathValue      = matches(`^[\w .,:;=+*/-]{0,300}$`)
)

func isCopied(name, value string, withSoftware bool) bool {
	switch {
	case asksForDevices(name):
		return false
	case strings.HasPrefix(name, overrideName):
		return names.IsGPUVariable(name) && plainOverride().MatchString(value)
	case withSoftware:
		return variableName(name) && !neverCopied(name) && pathValue(value)
	}
	return names.IsGPUVariable(name) && !loadsOrWrites().MatchString(name) && plainValue().MatchString(value)
}

// variables is what the matrix makes of the reporter's environment variables.
type variables struct {
	copied  map[string]string
	leftOut []string
	// tried holds the other values that are worth a cell: those that the report
	// names, and the override that people use for the reporter's GPU.
	tried []setting
}

func variablesOf(r *Report, withSoftware bool) variables {
	f := r.Facts
	v := variables{copied: map[string]string{}}
	// GPU variables come first, since there may not be room for all.
	for _, gpu := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(f.Env)) {
			switch {
			case names.IsGPUVariable(name) != gpu:
			case isCopied(name, f.Env[name], withSoftware) && len(v.copied) < mostVariables:
				v.copied[name] = f.Env[name]
			default:
				v.leftOut = append(v.leftOut, name)
			}
		}
	}
	try := func(name, value string) {
		s := setting{name, quoted(value)}
		if theirs, set := v.copied[name]; (!set || theirs != value) && isCopied(name, value, withSoftware) && !slices.Contains(v.tried, s) {
			v.tried = append(v.tried, s)
		}
	}
	for _, d := range r.Doubtful {
		if name, ok := strings.CutPrefix(d.Fact, "env."); ok {
			try(name, d.Value)
		}
	}
	if usual, ok := compat.Override(cmp.Or(f.Arch, names.GFX(f.GPU))); ok {
		try(overrideName, usual)
	}
	return v
}

func (v variables) others(override bool) []setting {
	return slices.DeleteFunc(slices.Clone(v.tried), func(s setting) bool { return !override && strings.HasPrefix(s.name, overrideName) })
}

func (v variables) sorted(override bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.copied)), func(name string) bool {
		return !override && strings.HasPrefix(name, overrideName)
	})
}

func (v variables) asReported(override bool) []setting {
	var settings []setting
	for _, name := range v.sorted(override) {
		settings = append(settings, setting{"env." + name, quoted(v.copied[name])})
	}
	return settings
}

func (v variables) describe(override bool) (text string) {
	if len(v.sorted(override)) > 0 {
		text = ", then with each variable unset"
	}
	if len(v.others(override)) > 0 {
		text += ", then with each value that the report names or that is usual for this GPU"
	}
	return text
}

// variants returns an axis of the variables as reported, with each unset in
// turn, and with each other value.
func (v variables) variants(override bool) []setting {
	reported := map[string]string{}
	for _, name := range v.sorted(override) {
		reported[name] = quoted(v.copied[name])
	}
	var changes []setting
	for _, name := range v.sorted(override) {
		changes = append(changes, setting{name, " null"})
	}
	for _, other := range v.others(override) {
		changes = append(changes, other)
		reported[other.name] = cmp.Or(reported[other.name], " null")
	}
	if len(changes) == 0 {
		return nil
	}
	var list strings.Builder
	for _, change := range append([]setting{{}}, changes...) {
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(reported)) {
			if name == change.name {
				entries = append(entries, name+":"+change.value)
			} else {
				entries = append(entries, name+":"+reported[name])
			}
		}
		list.WriteString("\n      - {" + strings.Join(entries, ", ") + "}")
	}
	return []setting{{"env", list.String()}}
}
