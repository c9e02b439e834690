package connect

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/apptainer"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/shell"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/kube"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/local"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// scripts holds how each engine writes the command that starts a cell.
var scripts = map[matrix.Engine]func(*shell.Script, engine.Spec) error{
	matrix.Docker: docker.Script, matrix.Podman: docker.Script,
	matrix.Apptainer: apptainer.Script, matrix.Kubernetes: kube.Script, matrix.Local: local.Script,
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Script returns a shell script that starts a stored cell on its engine, and
// has the agent that it carries run the named probes there.
func Script(cell results.Cell, names []string, programs probes.Programs) (string, error) {
	spec, kind := engine.SpecOf(cell), matrix.Engine(cell.Launch.Engine)
	spec.Programs = programs
	start, ok := scripts[kind]
	if !ok {
		return "", fmt.Errorf("there is no script for the %q engine", kind)
	}
	if slices.ContainsFunc(spec.Secrets, func(name string) bool { return !variableName.MatchString(name) }) {
		return "", errors.New("the run names a secret that is no variable")
	}
	env, launch := Abilities(matrix.Host{Engine: kind}).Environment(spec), spec.Launch
	launch.Env = env.Env
	replay, err := json.MarshalIndent(probes.Replay{Launch: &launch, Probes: names, SharedCgroup: env.SharedCgroup}, "", "  ")
	if err != nil {
		return "", err
	}
	carried := []string{probes.AgentFile}
	if slices.ContainsFunc(names, func(name string) bool { return launch.Command(name).IsBuiltin() }) {
		carried = append(carried, probes.WorkerFile)
	}

	s := &shell.Script{}
	writeHeader(s, cell)
	s.Line("set -eu")
	var values strings.Builder
	for _, name := range spec.Secrets {
		s.Line(`: "${%s:?export this secret first}"`, name)
		values.WriteString(` "$` + name + `"`)
	}
	s.Line(`secrets() { printf '%%s\000'%s; }`, values.String())
	s.Line(`work=$(mktemp -d)
trap 'rm -rf "$work" 2>/dev/null || true' EXIT
trap 'exit 130' INT TERM
mkdir "$work/bin"`)
	for i, name := range carried {
		s.Line(`sed -n 's/^#%d //p' "$0" | base64 -d | gzip -d >"$work/bin/%s"`, i, name)
	}
	s.File("bin/"+probes.ReplayFile, replay)
	s.Line("chmod -R 755 \"$work\"\n")
	if err := start(s, spec); err != nil {
		return "", err
	}
	for i, name := range carried {
		content, err := os.ReadFile(filepath.Join(programs.Dir, name))
		if err != nil {
			return "", err
		}
		s.Line("\n# The %s of gpumatrix, compressed.", name)
		writePayload(s, i, content)
	}
	return s.String(), nil
}

func writeHeader(s *shell.Script, cell results.Cell) {
	comment := func(format string, args ...any) {
		s.Line("# %s", shellescape.StripUnsafe(fmt.Sprintf(format, args...)))
	}
	s.Line("#!/bin/sh")
	comment("Repeats cell %s of a gpumatrix run, and exits 1 if a check fails.", cell.ID)
	for _, name := range slices.Sorted(maps.Keys(cell.Axes)) {
		comment("  %s: %s", name, cell.Axes[name])
	}
	facts := cell.Facts
	comment("It ran on host %s: %s.", cell.Host, strings.Join(slices.DeleteFunc(
		[]string{facts.Platform, facts.GPU, facts.Driver, facts.Engine}, func(fact string) bool { return fact == "" }), ", "))
	if image := cell.Launch.Image; image != "" && !strings.Contains(image, "@") {
		comment("Its image, %s, is in no registry: copy it to run this elsewhere.", cell.Settings["image"])
	}
}

// writePayload writes a file as numbered comment lines, which the script unpacks
// from itself.
func writePayload(s *shell.Script, number int, content []byte) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(content) // A buffer takes anything.
	packer.Close()
	for chunk := range slices.Chunk(packed.Bytes(), 57) {
		s.Line("#%d %s", number, base64.StdEncoding.EncodeToString(chunk))
	}
}
