package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/textfile"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// Options say what to capture. Package repro describes them.
type Options struct {
	Argv       []string
	Timeout    time.Duration
	Image      string
	Env        []string
	WithScript bool
	Output     io.Writer
}

// Take runs the command and returns the redacted record. If ctx ends, the
// command is stopped and recorded as hanging. Whatever else is broken on the
// machine becomes a note, so that only a command that cannot start is an error.
func Take(ctx context.Context, o Options) (*File, error) {
	if len(o.Argv) == 0 {
		return nil, errors.New("there is no command to run")
	}
	if assignment().MatchString(o.Argv[0]) {
		o.Argv = append([]string{"env"}, o.Argv...) // It was pasted after "capture --" as a shell took it.
	}
	if _, err := exec.LookPath(o.Argv[0]); err != nil {
		return nil, fmt.Errorf("cannot run the command: %w", err)
	}
	f := &File{Format: Format, Image: o.Image, Env: variables(o.Env), Libraries: []string{}}
	argv := f.takeAssignments(o.Argv)
	if len(argv) > 2 && argv[0] == "uv" && argv[1] == "run" && isProgramName(argv[2]) {
		// The matrix installs the packages itself. Here they are in the project's folder.
		argv = append([]string{filepath.Join(".venv", "bin", argv[2])}, argv[3:]...)
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		program = argv[0] // The command may well fail for that reason.
	}
	if argv, err = f.takeScript(argv, o.WithScript); err != nil {
		return nil, err
	}
	f.Command = shellLine(argv)

	machine := f.observe(ctx, o)
	f.Ended.Cause = diagnose.Check(f.Ended, f.Ended.Output)
	f.Init.Cause = diagnose.Check(f.Init, f.Init.Output)
	f.describe(machine)

	f.takeSoftware(context.WithoutCancel(ctx), program)
	code := f.Command
	if f.Script != nil {
		code = reader.WriteFile(f.Script.Name, f.Script.Text) + code
	}
	f.Involved = reader.Involved(Installed(f.Packages), code, f.Ended.Output)
	f.redact()
	return f, nil
}

var (
	// loaderVariable and its like matter to a GPU program, though no GPU runtime reads them.
	loaderVariable = lazy.Regexp(`^(?:LD_LIBRARY_PATH|LD_PRELOAD|NVIDIA_VISIBLE_DEVICES|NVIDIA_DRIVER_CAPABILITIES|OMP_NUM_THREADS)$`)
	// label matches what images set only to say what they hold.
	label      = lazy.Regexp(`^(?:CUDA|CUDNN|CUBLAS|NCCL|ROCM|PYTORCH|TORCH)\w*_VERSION$`)
	assignment = lazy.Regexp(`^[A-Za-z_]\w*=`)
)

func variables(named []string) map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(named, name) || loaderVariable().MatchString(name) || names.IsGPUVariable(name) && !label().MatchString(name) {
			env[name] = value
		}
	}
	return env
}

func isProgramName(word string) bool {
	return !strings.HasPrefix(word, "-") && !strings.ContainsAny(word, `/\`) && !scriptName().MatchString(word)
}

// takeAssignments moves the variables of `env NAME=VALUE PROGRAM` to the others,
// since a matrix could not vary them inside the command.
func (f *File) takeAssignments(argv []string) []string {
	at := slices.IndexFunc(argv[1:], func(arg string) bool { return !assignment().MatchString(arg) }) + 1
	if filepath.Base(argv[0]) != "env" || at == 0 || strings.HasPrefix(argv[at], "-") {
		return argv
	}
	for _, entry := range argv[1:at] {
		name, value, _ := strings.Cut(entry, "=")
		f.Env[name] = value
	}
	return argv[at:]
}

var scriptName = lazy.Regexp(`^\w[\w.-]*\.(?:py|jl|js|mjs|ts|sh)$`)

// takeScript saves the source file that the command names, if that is wanted.
// It returns the command as another machine can run it: there the script is in
// the current folder, and an installed program is on the PATH.
func (f *File) takeScript(argv []string, wanted bool) ([]string, error) {
	const largest = 64 << 10
	argv = slices.Clone(argv)
	at := slices.IndexFunc(argv[1:], func(arg string) bool {
		info, err := os.Stat(arg)
		return err == nil && info.Mode().IsRegular() && scriptName().MatchString(filepath.Base(arg))
	}) + 1
	if dir := filepath.Dir(argv[0]); filepath.Base(dir) == "bin" && (filepath.IsAbs(dir) || strings.Contains(dir, "env")) {
		argv[0] = filepath.Base(argv[0])
	}
	switch {
	case at == 0 && wanted:
		f.Notes = append(f.Notes, "the command gives no script to an interpreter, so none is saved")
	case at > 0 && !wanted:
		f.Notes = append(f.Notes, "the text of "+filepath.Base(argv[at])+" is not saved; --with-script adds it")
	case at > 0:
		if info, err := os.Stat(argv[at]); err == nil && info.Size() > largest {
			return nil, fmt.Errorf("%s is over %d KiB; cut it down to what fails, or leave out --with-script", argv[at], largest>>10)
		}
		text, err := os.ReadFile(argv[at])
		if err != nil {
			return nil, err
		}
		argv[at] = filepath.Base(argv[at])
		f.Script = &Script{argv[at], textfile.Decode(text)}
	}
	return argv, nil
}

var plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)

func shellLine(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if !plainWord().MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
