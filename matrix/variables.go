package matrix

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

const variablePrefix = "MATRIX_"

// variableName gives the variable that holds an axis or a field of one.
func variableName(path string) string {
	return variablePrefix + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(path))
}

// Variables returns MATRIX_<NAME> for each axis that is not null. A map is given
// as JSON, and each of its fields as MATRIX_<NAME>_<FIELD>.
func (p Plan) Variables() map[string]string {
	variables := map[string]string{}
	addVariables(variables, "", p.Axes)
	return variables
}

func addVariables(variables map[string]string, prefix string, values map[string]results.Value) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch v := values[name]; {
		case v.Map != nil:
			// Maps of text always encode.
			text, _ := json.Marshal(v)
			variables[variableName(prefix+name)] = string(text)
			addVariables(variables, prefix+name+".", v.Map)
		case !v.Null:
			variables[variableName(prefix+name)] = v.Text
		}
	}
}

// claimVariables makes sure that no two axes or fields share a MATRIX_ variable.
func (r *reader) claimVariables(holders map[string]string, path string, key, value *source.Node) {
	variable := variableName(path)
	if other, taken := holders[variable]; !taken {
		holders[variable] = path
	} else if other != path && !isEnvName(path) && findSetting(strings.ToLower(path)) == nil {
		r.fail(key, "%s and %s would both be %s in a cell; rename one", other, path, variable)
	}
	for _, f := range value.Fields {
		r.claimVariables(holders, path+"."+f.Key.Text, f.Key, f.Value)
	}
}

var mentionedVariable = regexp.MustCompile(`\b` + variablePrefix + `\w+`)

// noteVariables counts the axes whose variables a command mentions as used.
func (r *reader) noteVariables(command *source.Node) {
	for _, variable := range mentionedVariable.FindAllString(command.Text, -1) {
		// MATRIX_A_B is the axis a_b if there is one, else a field of the axis a.
		holder := ""
		for _, axis := range r.doc.axes {
			own := variableName(axis)
			if (variable == own || r.doc.mapAxes[axis] && strings.HasPrefix(variable, own+"_")) && len(axis) > len(holder) {
				holder = axis
			}
		}
		if holder == "" {
			r.checkUnknownVariable(variable, command)
		} else {
			r.used.add(holder)
		}
	}
}

// checkUnknownVariable warns of a variable that looks like an axis's but would
// be unset. Any other may be the user's own, such as MATRIX_SIZE.
func (r *reader) checkUnknownVariable(variable string, command *source.Node) {
	name := strings.ToLower(strings.TrimPrefix(variable, variablePrefix))
	if find(r.doc.settings, envPrefix+variable) != nil || slices.Contains(r.doc.axes, envPrefix+variable) {
		return
	}
	// Any short name is near another.
	if meant, near := spelling.Nearest(name, r.doc.axes); near && len(name) > 3 {
		r.warnings.Add(command.Find(variable), "%s is not set; did you mean %s?", variable, variableName(meant))
	} else if find(r.doc.settings, name) != nil {
		r.warnings.Add(command.Find(variable), "%s is not set, since %s is no axis; write ${{ matrix.%[2]s }}", variable, name)
	}
}
