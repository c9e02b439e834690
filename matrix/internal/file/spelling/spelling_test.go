package spelling

import "testing"

func TestNearest(t *testing.T) {
	valid := []string{"host", "gpu", "platform", "toolkit"}
	for name, want := range map[string]string{
		"toolkti": "toolkit", "pltfrom": "platform", "Host": "host", "hots": "host", "tolkit": "toolkit",
		"os": "", "test": "", "tool": "", "python": "", "": "",
	} {
		if got, ok := Nearest(name, valid); got != want || ok != (want != "") {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func TestHint(t *testing.T) {
	valid := []string{"timeouts", "timeout", "run"}
	for name, want := range map[string]string{"timout": `; did you mean "timeout"?`, "zzz": "; choose from timeouts, timeout, run"} {
		if got := Hint(name, valid); got != want {
			t.Errorf("%q: got %q", name, got)
		}
	}
}
