package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

// inPlanFolder makes the working folder a new one with the given files.
func inPlanFolder(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func executePlan(t *testing.T, args ...string) (stdout, stderr string, code int) {
	var out, progress strings.Builder
	code = execute(t.Context(), append([]string{"plan"}, args...), nil, &out, &progress)
	return out.String(), progress.String(), code
}

// planOfSize writes a matrix of the given number of axes and values.
func planOfSize(axes, values int) string {
	var text strings.Builder
	for i := range axes {
		fmt.Fprintf(&text, "  env.D%d:\n", i)
		for value := range values {
			fmt.Fprintf(&text, "    - %d\n", value)
		}
	}
	return "matrix:\n" + text.String()
}

// A stuckWriter is a pipe that nobody reads. The signal comes once it is full.
type stuckWriter struct {
	signal   func()
	testEnds <-chan struct{}
}

func (w stuckWriter) Write([]byte) (int, error) {
	w.signal()
	<-w.testEnds
	return 0, io.ErrClosedPipe
}

func TestPlanEndsOnASignal(t *testing.T) {
	inPlanFolder(t, map[string]string{"matrix.yaml": planOfSize(2, 2)})
	ctx, signal := context.WithCancel(t.Context())
	if code := execute(ctx, []string{"plan"}, nil, stuckWriter{signal, t.Context().Done()}, io.Discard); code != exitInterrupted {
		t.Errorf("exit code %d", code)
	}
}

func TestPlanFormats(t *testing.T) {
	inPlanFolder(t, map[string]string{"matrix.yaml": `
name: small
matrix:
  - {backend: cuda, env.A: [null, "é\e[2J"]}
  - {backend: hip}`})
	for format, want := range map[string]string{
		"terminal": `CELL              backend  env.A
7cf001f9a71381b7  cuda     unset
a783c147c84e256a  cuda     "é\x1b[2J"
31cf085f785dd599  hip      -

3 cells
`,
		"json": `{
  "name": "small",
  "cells": [
    {"id":"7cf001f9a71381b7","axes":{"backend":"cuda","env.A":null}},
    {"id":"a783c147c84e256a","axes":{"backend":"cuda","env.A":"é\u001b[2J"}},
    {"id":"31cf085f785dd599","axes":{"backend":"hip"}}
  ]
}
`,
		"github": `{"include":[{"backend":"cuda","env.A":null,"id":"7cf001f9a71381b7"},` +
			`{"backend":"cuda","env.A":"é\u001b[2J","id":"a783c147c84e256a"},{"backend":"hip","id":"31cf085f785dd599"}]}` + "\n",
	} {
		if got, stderr, code := executePlan(t, "--format", format); got != want || code != exitOK {
			t.Errorf("%s: exit %d, %s\n%s", format, code, stderr, got)
		}
	}
}

func TestPlanSaysWhatItLeavesOut(t *testing.T) {
	inPlanFolder(t, map[string]string{"matrix.yaml": "matrix: {env.A: [1, 2], env.B: [1, 2], env.C: [1, 2]}"})
	const want = "\n2 of 4 cells in shard 2/2; the pairwise sample leaves out 4 of the matrix's 8\n"
	if got, _, _ := executePlan(t, "--pairwise", "--shard", "2/2"); !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
	got, _, code := executePlan(t, "--pairwise", "--shard", "5/5", "--format", "json")
	var plan struct {
		Shard  string
		Sample struct{ Of string }
		Cells  []any
	}
	if err := json.Unmarshal([]byte(got), &plan); err != nil || code != exitOK || fmt.Sprint(plan) != "{5/5 {8} []}" || plan.Cells == nil {
		t.Errorf("exit %d, %v: %s", code, err, got)
	}
}

func TestPlanComplaints(t *testing.T) {
	inPlanFolder(t, map[string]string{
		"bad.yaml": "timout: 1s\nbackend: cdua\n", "unused.yaml": "matrix: {id: [1, 2]}", "matrix.yml": planOfSize(3, 10),
	})
	for _, tc := range []struct {
		args, stderr string
		code         int
	}{
		{"-f bad.yaml", "^\nbad.yaml:2:10: backend cannot be", exitUsage},
		{"-f bad.yaml --format json", "gpumatrix: found 2 problems", exitUsage},
		{"-f unused.yaml", `unused.yaml:1:10: warning: nothing uses the axis "id"`, exitOK},
		{"-f unused.yaml --format github", "rename the axis", exitUsage},
		{"-f absent.yaml", "there is no file absent.yaml", exitUsage},
		{"", "pass -f matrix.yml", exitUsage},
		{"-f matrix.yml --hosts absent.yaml", "reading the hosts file", exitUsage},
		{"-f matrix.yml --shard 0/2", "--shard: ", exitUsage},
		{"-f matrix.yml --only env.D0=10", "--only: no cell has env.D0=10", exitUsage},
		{"-f matrix.yml --format github", "GitHub allows 256 jobs", exitUsage},
		{"-f matrix.yml --format github --shard 1001/1001", "no cell is selected", exitUsage},
		{"-f matrix.yml --format github --route", "--route has no github format", exitUsage},
	} {
		stdout, stderr, code := executePlan(t, strings.Fields(tc.args)...)
		if code != tc.code || !strings.Contains(stderr, tc.stderr) || (stdout == "") != (code == exitUsage) {
			t.Errorf("plan %s: exit %d\n%s%s", tc.args, code, stdout, stderr)
		}
	}
}

func TestPlanWithoutAFile(t *testing.T) {
	inPlanFolder(t, nil)
	stdout, stderr, code := executePlan(t)
	if code != exitOK || !strings.HasSuffix(stdout, "\n1 cell\n") || !strings.Contains(stderr, "built-in probes on this machine") {
		t.Errorf("exit %d\n%s%s", code, stdout, stderr)
	}
}

func TestSchemaIsJSON(t *testing.T) {
	var out strings.Builder
	code := execute(t.Context(), []string{"schema"}, nil, &out, io.Discard)
	var schema struct{ Properties map[string]any }
	if err := json.Unmarshal([]byte(out.String()), &schema); err != nil || code != exitOK || schema.Properties["matrix"] == nil {
		t.Errorf("exit %d, %v", code, err)
	}
}

func BenchmarkPlanCommand(b *testing.B) {
	var templates strings.Builder
	templates.WriteString("  image: app:${{ matrix.env.D0 }}\nprobes:\n  - name: test\n    run: test")
	for i := range 17 {
		fmt.Fprintf(&templates, " ${{ matrix.env.D%d }}", i)
	}
	// The peak only rises, so the shapes are in order of size.
	for _, shape := range []struct{ name, text string }{
		{"cells=10", planOfSize(1, 10)},
		{"cells=10000", planOfSize(4, 10)},
		{"cells=100000", planOfSize(5, 10)},
		{"cells=131072,axes=18", planOfSize(17, 2) + "  image: app\n"},
		{"cells=131072,axes=18,templates", planOfSize(17, 2) + templates.String()},
	} {
		for _, format := range []string{formatTerminal, formatJSON} {
			b.Run(shape.name+"/"+format, func(b *testing.B) {
				inPlanFolder(b, map[string]string{"matrix.yaml": shape.text})
				b.ReportAllocs()
				for b.Loop() {
					if code := execute(b.Context(), []string{"plan", "--format", format}, nil, io.Discard, io.Discard); code != exitOK {
						b.Fatal("exit", code)
					}
				}
				// What the process has taken from the system so far bounds its peak.
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
			})
		}
	}
}
