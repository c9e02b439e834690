package file

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

const (
	maxAxes     = 100
	axisPattern = `[A-Za-z_][A-Za-z0-9_-]*`
	// variablePrefix starts the name of each variable that holds an axis.
	variablePrefix = "MATRIX_"
)

var (
	parseAxisName     = setting.Shaped(`^`+axisPattern+`$`, "a name for an axis; use letters, digits, _ and -")
	mentionedVariable = regexp.MustCompile(`\b` + variablePrefix + `\w+`)
)

// nameAxes records and checks the names of the axes.
func nameAxes(d *decoder) {
	for _, b := range d.Blocks {
		d.Written = append(d.Written, b.Written()...)
	}
	for _, b := range d.Written {
		if slices.Contains(d.Axes, b.Name) {
			continue
		}
		if d.Axes = append(d.Axes, b.Name); len(d.Axes) > maxAxes {
			d.Fail(b.Key, "the matrix has more axes than the limit of %d", maxAxes)
			return
		}
	}
	for _, name := range d.Axes {
		checkAxisName(d, d.Written.Find(name).Key)
	}
	holders := map[string]string{}
	for _, b := range d.Written {
		claimVariables(d, holders, b.Name, b.Key, b.Node)
		d.mapAxes[b.Name] = d.mapAxes[b.Name] || b.Value.Map != nil
	}
}

func checkAxisName(d *decoder, key *source.Node) {
	group, rest, dotted := strings.Cut(key.Text, ".")
	_, likeEnv := spelling.Nearest(group, []string{envKey})
	switch {
	case IsEnv(key.Text):
		d.CheckVariableName(d.Report, key)
	case dotted && likeEnv:
		d.Fail(key, "unknown key %q; did you mean %q?", key.Text, envPrefix+rest)
	case group == factsKey:
		d.Fail(key, "facts are observed, so they cannot be axes; test them in a when")
	default:
		_, err := parseAxisName(key.Text)
		d.OK(key, err)
	}
}

// NoAxis returns the error for a name that is no axis.
func (f *File) NoAxis(name string) error {
	return fmt.Errorf("there is no axis %q%s", name, cmp.Or(f.NeedsVersion(name), spelling.Hint(name, f.Axes)))
}

// Has reports whether a name is an axis, a setting or a variable of the top level.
func (f *File) Has(name string) bool {
	return slices.Contains(f.Axes, name) || f.Known.Find(name) != nil || f.Settings.Find(name) != nil
}

func (f *File) parseOwnAxis(name string) (string, error) {
	if len(f.Axes) <= maxAxes && !slices.Contains(f.Axes, name) {
		return "", f.NoAxis(name)
	}
	return name, nil
}

// VariableName returns the variable that holds an axis or a field of one.
func VariableName(path string) string {
	return variablePrefix + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(path))
}

// claimVariables makes sure that no two axes or fields share a MATRIX_ variable.
func claimVariables(d *decoder, holders map[string]string, path string, key, value *source.Node) {
	variable := VariableName(path)
	if other, taken := holders[variable]; !taken {
		holders[variable] = path
	} else if other != path && !IsEnv(path) && d.Known.Find(strings.ToLower(path)) == nil {
		d.Fail(key, "%s and %s would both be %s in a cell; rename one", other, path, variable)
	}
	for _, f := range value.Fields {
		claimVariables(d, holders, path+"."+f.Key.Text, f.Key, f.Value)
	}
}

// noteVariables counts the axes whose variables a command mentions as used, and
// warns of a variable that looks like an axis's but would be unset.
func noteVariables(d *decoder, command *source.Node) {
	for _, variable := range mentionedVariable.FindAllString(command.Text, -1) {
		// MATRIX_A_B is the axis a_b if there is one, else a field of the axis a.
		holder := ""
		for _, axis := range d.Axes {
			own := VariableName(axis)
			if (variable == own || d.mapAxes[axis] && strings.HasPrefix(variable, own+"_")) && len(axis) > len(holder) {
				holder = axis
			}
		}
		if d.Used.Add(holder); holder != "" || d.Has(envPrefix+variable) {
			continue
		}
		// Any short name is near another, and may be the user's own.
		name := strings.ToLower(strings.TrimPrefix(variable, variablePrefix))
		if meant, near := spelling.Nearest(name, d.Axes); near && len(name) > 3 {
			d.Warnings.Add(command.Find(variable), "%s is not set; did you mean %s?", variable, VariableName(meant))
		} else if d.Settings.Find(name) != nil {
			d.Warnings.Add(command.Find(variable), "%s is not set, since %s is no axis; write ${{ matrix.%[2]s }}", variable, name)
		}
	}
}

// CheckUse warns of the user's own axes that change nothing, and returns those
// warnings. Every cell must have been checked with the same report.
func (f *File) CheckUse(r *Report) *source.Report {
	unused := new(source.Report)
	for _, name := range f.Axes {
		if _, err := parseAxisName(name); err != nil || slices.Contains(f.Vars, name) || f.Known.Find(name) != nil {
			continue
		}
		key := f.Written.Find(name).Key
		if f.checkNearMiss(r, key); r.Used[name] || r.Tested[name] {
			continue
		}
		for _, report := range []*source.Report{unused, &r.Warnings} {
			report.Add(key.Position, "nothing uses the axis %q, so it would label identical cells differently; "+
				"refer to it as ${{ matrix.%s }} or $%s, or list it under vars%s", name, name, VariableName(name), f.NeedsVersion(name))
		}
	}
	return unused
}

// checkNearMiss keeps a misspelt setting from becoming an axis that labels cells
// with what nothing enforces.
func (f *File) checkNearMiss(r *Report, key *source.Node) {
	name := key.Text
	meant, near := spelling.Nearest(name, append(f.Known.Names(), envKey, excludeKey, includeKey))
	// A short name such as "cpu" is likely meant if a command reads it; "tolkit" is not.
	garbled := strings.EqualFold(name, meant) || len(meant) > len("host")
	switch {
	case name == meant:
		r.Fail(key, "%s belongs beside the axes of a block, not in an include", name)
	case near && (garbled || !r.Used[name]):
		r.Fail(key, "unknown key %q; did you mean %q? If it is an axis of your own, list it under vars%s", name, meant, f.NeedsVersion(name))
	case near:
		r.Warn(key, "%q is an axis of your own, not the setting %q; list it under vars if that is what you mean%s", name, meant, f.NeedsVersion(name))
	case !r.Used[name] && slices.Contains([]string{"vars", "mounts", "setup", "probes", "expect", "secrets"}, name):
		r.Fail(key, "%s belongs at the top level, not in the matrix", name)
	}
}
