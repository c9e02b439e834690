package compat

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

func TestToolkitWarnings(t *testing.T) {
	cuda := func(toolkit, driver, platform, gpu string) Claims {
		return Claims{Backend: "cuda", Toolkit: toolkit, Driver: driver, Platform: platform, GPU: gpu}
	}
	for cell, want := range map[Claims]string{
		cuda("12.4.1", "470", "", ""):                     "driver 470 is too old for CUDA 12.4, which needs 525.60.13",
		cuda("12.4", "<525", "", ""):                      "too old",
		cuda("12.4", "525.60.11", "", ""):                 "too old",
		cuda("12.4", "525", "", ""):                       "minor-version",
		cuda("12.4", ">=470 <550", "", ""):                "minor-version",
		cuda("12.4", "550", "", ""):                       "",
		cuda("12.4", "560", "", ""):                       "",
		cuda("12.4", ">470", "", ""):                      "",
		cuda("12.4", ">560", "", ""):                      "",
		cuda("12.4", "!=550", "", ""):                     "",
		cuda("12.4", "", "", ""):                          "",
		cuda("12.4", "550", "wsl", ""):                    "Windows driver 550 is only minor-version",
		cuda("12.4", "31.0.15.5161", "wsl", ""):           "",
		cuda("12.0", "527.41", "wsl", ""):                 "",
		cuda("11.0", "450.51.05", "", ""):                 "",
		cuda("10.2", "418", "", ""):                       "too old for CUDA 10.2, which needs 440.33",
		cuda("13.2", "575", "wsl", ""):                    "too old",
		cuda("13.2", "581", "wsl", ""):                    "",
		cuda("13.5", "580", "", "sm_50"):                  "",
		cuda("14.0", "470", "", "sm_50"):                  "",
		cuda("12", "470", "", ""):                         "",
		cuda("12.4", "unreadable", "", ""):                "",
		cuda("13.0", "", "", "*V100*"):                    "CUDA 13.0 has dropped *V100*",
		cuda("13.0", "", "", "*GTX 1080*"):                "dropped",
		cuda("12.0", "", "", "sm_37"):                     "dropped",
		cuda("13.0", "", "", "Tesla T4"):                  "",
		cuda("13.0", "", "", "*P4*"):                      "",
		cuda("13.0", "", "", "sm_7*"):                     "",
		cuda("11.7", "", "", "*RTX 4090*"):                "",
		cuda("12.4", "", "", "sm_120"):                    "older than sm_120",
		{Backend: "auto", Toolkit: "12.4", Driver: "470"}: "too old",
		{Backend: "hip", Toolkit: "10.2", Driver: "6"}:    "",
		{Backend: "auto", Toolkit: "10.2", Driver: "6"}:   "",
	} {
		got := strings.Join(ToolkitWarnings(cell), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%+v: got %q, want %q", cell, got, want)
		}
	}
}

func TestTablesAreInOrder(t *testing.T) {
	for name, field := range map[string]func(Toolkit) string{
		"Version":       func(t Toolkit) string { return t.Version },
		"Linux":         func(t Toolkit) string { return t.Linux },
		"Windows":       func(t Toolkit) string { return t.Windows },
		"MinCapability": func(t Toolkit) string { return t.MinCapability },
		"MaxCapability": func(t Toolkit) string { return t.MaxCapability },
	} {
		// An unknown value sorts last.
		if !slices.IsSortedFunc(CUDAToolkits(), func(a, b Toolkit) int { return version.Compare(field(a), field(b)) }) {
			t.Errorf("%s goes down somewhere", name)
		}
	}
}

func TestOverrideOfAnotherGeneration(t *testing.T) {
	for gpu, want := range map[string]bool{"gfx1031": true, "gfx90c": true, "gfx1103": false, "gfx1*": false, "": false} {
		if got := OverrideWarning(gpu, "11.0.0"); strings.Contains(got, "can hang") != want || OverrideWarning(gpu, "") != "" {
			t.Errorf("%q: got %q", gpu, got)
		}
	}
}

func TestUsualOverridesRaiseNoWarning(t *testing.T) {
	for gfx := range overrides {
		value, _ := Override(gfx)
		if warning := OverrideWarning(gfx, value); warning != "" {
			t.Error(warning)
		}
	}
	if value, ok := Override("gfx1030"); ok {
		t.Errorf("gfx1030 is a native target, but got %s", value)
	}
}
