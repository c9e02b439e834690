// Package framework holds the probes of Python's GPU frameworks. Each is a
// script that the cell's own Python runs, and that reports to the agent as the
// worker does.
package framework

import (
	"embed"
	"strings"
)

//go:embed *.py
var scripts embed.FS

// Script returns the Python program of a probe such as "framework/torch". The
// program's arguments are the cell's back end and device.
func Script(probe string) (script string, ok bool) {
	name, ok := strings.CutPrefix(probe, "framework/")
	own, err := scripts.ReadFile("probe_" + name + ".py")
	if !ok || err != nil {
		return "", false
	}
	common, err := scripts.ReadFile("common.py")
	return string(common) + "\n\n" + string(own), err == nil
}
