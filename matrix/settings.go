package matrix

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/results"
)

// settings returns the settings in force in a cell.
func settings(s *file.Scope) Settings {
	inForce := Settings{Env: Env{}}
	s.Known.Store(&inForce, func(name string) string { return s.InForce(name).Text })
	// A variable of the top level is not filled in where an axis replaces it.
	maps.Copy(inForce.Env, s.Env(file.Row{Bindings: s.Settings}.With(s.Row.Bindings).Bindings))
	return inForce
}

// NetworkMode returns the network to ask the engine for; "" leaves the choice
// to it. Settings.Network holds only what was written.
func (p Plan) NetworkMode() string {
	if p.Settings.Network == "" && len(p.Setup) == 0 && p.Settings.Image != HostImage {
		return "none"
	}
	return p.Settings.Network
}

// SettingValues returns every setting in force under its name in matrix.yaml,
// with variables flattened to env.NAME and those of Caller to caller.NAME.
func (p Plan) SettingValues() results.Axes {
	inForce := p.Settings
	inForce.Network = p.NetworkMode()
	values := results.Axes{}
	for name, text := range setting.Texts(inForce) {
		values[name] = results.Value{Text: text}
	}
	for name, text := range inForce.Env {
		if values["env."+name] = (results.Value{Null: true}); text != nil {
			values["env."+name] = results.Value{Text: *text}
		}
	}
	for name, text := range p.Caller {
		values["caller."+name] = results.Value{Text: text}
	}
	return values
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
			variables[file.VariableName(prefix+name)] = string(text)
			addVariables(variables, prefix+name+".", v.Map)
		case !v.Null:
			variables[file.VariableName(prefix+name)] = v.Text
		}
	}
}
