//go:build linux

package main

import (
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/results"
)

func TestTheSlowestProbesGiveUpRepeatsFirst(t *testing.T) {
	once := &results.Run{Cells: []results.Cell{{Checks: []results.Check{
		{Probe: "init", Seconds: 1}, {Probe: "copy/host-device", Seconds: 1}, {Probe: "gc/large", Seconds: 10},
	}}}}
	for available, want := range map[time.Duration][2]int{time.Hour: {20, 20}, 75 * time.Second: {20, 5}, 11 * time.Second: {}} {
		var got [2]int
		blocks := withEveryProbe(once.Cells)
		fewest, most := repeat(blocks, once, available)
		for _, p := range probesOf(blocks) {
			switch p.Name {
			case "copy/host-device":
				got[0] = p.Repeat
			case "gc/large":
				got[1] = p.Repeat
			}
		}
		if [2]int{most, fewest} != want || most > 0 && got != want {
			t.Errorf("%v allows %v repeats, want %v", available, got, want)
		}
	}
}
