//go:build linux

// Command check tests gpumatrix itself on a machine's real devices, and writes
// one redacted run. "make hardware" puts it in a folder with all that it needs.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gpumatrix/gpumatrix/results"
)

// reserve is the part of the time limit that is kept for writing the file.
const reserve = 20 * time.Second

// incomplete is the exit code with which gpumatrix says that it could not test.
const incomplete = 3

// folder holds this program, gpumatrix and the samples.
var folder string

func main() {
	log.SetFlags(0)
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	folder = filepath.Dir(self)
	if len(os.Args) > 1 && os.Args[1] == compareCommand {
		os.Exit(compare(os.Args[2:]))
	}
	out := flag.String("o", "hardware.json", "the `file` to write")
	limit := flag.Duration("limit", 8*time.Minute, "the most time to take")
	flag.Parse()
	code, err := check(*out, *limit)
	if err != nil {
		log.Print(err)
		code = incomplete
	}
	os.Exit(code)
}

// check finds the back ends, times one round of their probes, and then runs them
// as often as the limit allows. It returns the exit code of that last run.
func check(out string, limit time.Duration) (int, error) {
	// Finding out at the end that the file cannot be written would waste the run.
	file, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return 0, err
	}
	file.Close()
	work, err := os.MkdirTemp("", "gpumatrix-hardware")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(work)
	deadline := time.Now().Add(limit - reserve)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	last := filepath.Join(work, "found")
	found, _, err := run(ctx, last, candidates())
	if err != nil {
		return 0, err
	}
	cells := present(found)
	if len(cells) == 0 {
		return 0, errors.New("this machine has no back end; './gpumatrix doctor' says what it lacks")
	}
	last = filepath.Join(work, "once")
	blocks := withEveryProbe(cells)
	once, code, err := run(ctx, last, blocks)
	if err != nil {
		return 0, err
	}
	// A quarter is left over, since a probe can be slower than it was the first time.
	if fewest, most := repeat(blocks, once, time.Until(deadline)*3/4); most > 1 && ctx.Err() == nil {
		if fewest < mostRepeats {
			log.Printf("The time allows only %d of %d repeats of the slowest probe; -limit gives more.", fewest, mostRepeats)
		}
		last = filepath.Join(work, "repeated")
		if _, code, err = run(ctx, last, blocks); err != nil {
			return 0, err
		}
	} else {
		log.Print("There is no time to repeat the probes.")
	}
	return code, publish(last, out)
}

// publish shows a run, and writes it to a file with all that is private left out.
func publish(saved, out string) error {
	redacted, err := exec.Command(filepath.Join(folder, "gpumatrix"), "report", saved, "--redact", "--format", "json").Output()
	if err != nil {
		return fmt.Errorf("redacting the run: %w", err)
	}
	shown := exec.Command(filepath.Join(folder, "gpumatrix"), "report", saved)
	shown.Stdout = os.Stdout
	if err := errors.Join(os.WriteFile(out, redacted, 0o644), shown.Run()); err != nil {
		return err
	}
	fmt.Printf("\nWrote %s, without host names, user names, paths or GPU UUIDs.\n", out)
	return nil
}

// searchVariables say where libraries are. A cell would not inherit them.
var searchVariables = []string{
	"LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_HOME", "ROCM_PATH", "ONEAPI_ROOT", "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH",
	"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "VK_DRIVER_FILES", "VK_ICD_FILENAMES",
}

// run runs some blocks of a matrix into a folder. At the deadline it interrupts
// gpumatrix, which then records what it did not reach as not run.
func run(ctx context.Context, out string, blocks []block) (*results.Run, int, error) {
	env := map[string]string{}
	for _, name := range searchVariables {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	// JSON is YAML too.
	text, err := json.Marshal(map[string]any{"version": 2, "name": "hardware", "timeout": "2m", "env": env, "matrix": blocks, "probes": probesOf(blocks)})
	if err == nil {
		err = os.WriteFile(out+".yaml", text, 0o644)
	}
	if err != nil {
		return nil, 0, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(folder, "gpumatrix"), "run", "--file", out+".yaml", "--out", out, "--jobs", "1", "--subject", "hardware")
	cmd.Stderr, cmd.WaitDelay = os.Stderr, reserve/2
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Run(); cmd.ProcessState == nil {
		return nil, 0, err
	}
	saved, err := results.Open(out)
	return saved, cmd.ProcessState.ExitCode(), err
}
