//go:build linux && long

package main

import (
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	host "github.com/gpumatrix/gpumatrix/probes"
)

var lavapipeSuites = map[string]string{"bookworm": "Mesa 22.", "trixie": "Mesa 25."}

func TestVulkanSuiteIsValidOnEachDebian(t *testing.T) {
	docker := testbed.SharedDocker(t)
	for suite, mesa := range lavapipeSuites {
		t.Run(suite, func(t *testing.T) {
			c := inContainer(t, docker, docker.Lavapipe(t, suite), "vulkan", "1g", validating...)
			c.expectValid(t)
			if runtime := c.Facts().Runtime; !strings.Contains(runtime, mesa) {
				t.Errorf("the runtime is %s, want %s", runtime, mesa)
			}
			c.Device = "gpu"
			c.expect(t, "init", fails("", "no-device").saying("the container has no GPU's device node"))
		})
	}
}

func TestLavapipeGivesNoFalseRedIn20Runs(t *testing.T) {
	docker := testbed.SharedDocker(t)
	for suite := range lavapipeSuites {
		t.Run(suite, func(t *testing.T) {
			c := inContainer(t, docker, docker.Lavapipe(t, suite), "vulkan", "1g")
			for range 20 {
				c.expectAll(t, host.Defaults(), notInLavapipe)
			}
		})
	}
}
