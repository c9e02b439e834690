package setting

import "testing"

func TestUnenforced(t *testing.T) {
	type launch struct {
		Image  string `setting:"image"`
		Memory int64  `setting:"memory"`
		User   string `setting:"user"`
	}
	for _, tc := range []struct {
		launch   launch
		enforced []string
		want     string
	}{
		{launch{Image: "debian"}, nil, ""},
		{launch{Memory: 1, User: "me"}, []string{"memory"}, "user"},
		{launch{Memory: 1, User: "me"}, []string{"memory", "user"}, ""},
	} {
		if got := Unenforced(tc.launch, tc.enforced); got != tc.want {
			t.Errorf("%+v on an engine that enforces %v: got %q", tc.launch, tc.enforced, got)
		}
	}
}
