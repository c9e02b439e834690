package matrix

import "testing"

func TestAFrameworksProbe(t *testing.T) {
	for text, wantScript := range map[string]string{
		"backend: none\ndevice: cpu\nprobes: [framework/torch]":                           "",
		"version: 1\nbackend: none\nprobes: [{name: framework/torch, run: ./torch_test}]": "./torch_test",
	} {
		m, err := Parse([]byte(text), "matrix.yaml", Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Plan(m.Cells[0]).Probes; len(got) != 1 || got[0].Name != "framework/torch" || got[0].Script != wantScript {
			t.Errorf("%q gave the probes %+v", text, got)
		}
	}
}
