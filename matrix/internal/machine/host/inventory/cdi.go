package inventory

import "go.yaml.in/yaml/v3"

var cdiGlobs = []string{"/etc/cdi/*.yaml", "/etc/cdi/*.json", "/run/cdi/*.yaml", "/run/cdi/*.json"}

// cdiDevices lists the qualified device names. Like the engines, it passes
// over a spec that it cannot read.
func (s Snapshot) cdiDevices() []string {
	var names []string
	for _, name := range s.glob(cdiGlobs...) {
		var spec struct {
			Kind    string
			Devices []struct{ Name string }
		}
		if yaml.Unmarshal([]byte(s[name].Content), &spec) != nil {
			continue
		}
		for _, device := range spec.Devices {
			names = append(names, spec.Kind+"="+device.Name)
		}
	}
	return names
}
