//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// A copyBench is a project that mounts Go's own source with :copy, on a private engine.
type copyBench struct {
	*project
	engine *testbed.Docker
	image  string
	edits  int
	// samples holds each figure of each turn, by its unit.
	samples map[string][]float64
}

// newCopyBench puts Go's source into the project the given number of times.
func newCopyBench(b *testing.B, d *testbed.Docker, times int) *copyBench {
	c := &copyBench{engine: d, image: d.Busybox(b), samples: map[string][]float64{}}
	axis := make([]string, speedCells)
	for n := range axis {
		axis[n] = fmt.Sprint(n)
	}
	// The check fails if it is given the files of an earlier run.
	c.project = newProject(b, d, commandMatrix(c.image, "mounts: ['.:/src:copy']\nsecrets: [EDIT]\nmatrix: {env.N: ["+strings.Join(axis, ",")+"]}\n"+
		`probes: [{name: check, run: 'read line </src/0/edited.go; test "$line" = "$EDIT"; echo >/src/0/fmt/print.go'}]`))
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	testbed.Must(b, err)
	goroot, gocache, _ := strings.Cut(strings.TrimSpace(string(goEnv)), "\n")
	c.env = append(c.env, "XDG_CACHE_HOME="+b.TempDir(), "GOCACHE="+gocache)
	for i := range times {
		testbed.Must(b, testbed.Command("cp", "-RL", filepath.Join(goroot, "src"), filepath.Join(c.dir, fmt.Sprint(i))))
	}
	// A file that changed in the last two seconds would be read twice.
	time.Sleep(2 * time.Second)
	c.editAndRun() // The first run also compiles the agent.
	return c
}

// editAndRun changes one line, and returns the next run's seconds and peak memory in MB.
func (c *copyBench) editAndRun() (seconds, megabytes float64) {
	c.edits++
	line := fmt.Sprintf("package edit%06d", c.edits)
	c.write("0/edited.go", line+"\n")
	c.env = append(c.env, "EDIT="+line)
	syscall.Sync() // What earlier work left to write would fall on this run.
	start := time.Now()
	run := c.start("run", "--jobs", fmt.Sprint(speedJobs))
	run.wait(0)
	return time.Since(start).Seconds(), float64(run.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e3
}

func (c *copyBench) firstRun() (seconds, megabytes float64) {
	c.gpumatrix(0, "clean", "--cache")
	return c.editAndRun()
}

// besideFloor times a run and then one bare container for each cell.
func (c *copyBench) besideFloor(b *testing.B, run func() (seconds, megabytes float64)) {
	seconds, megabytes := run()
	syscall.Sync()
	start := time.Now()
	eachCell(b, func() error { return c.engine.Command("run", "--rm", "--network=none", c.image, "true").Run() })
	floor := time.Since(start).Seconds()
	c.note("gpumatrix-s", seconds)
	c.note("peak-MB", megabytes)
	c.note("floor-s", floor)
	c.note("x-floor", seconds/floor)
}

func (c *copyBench) note(unit string, value float64) {
	c.samples[unit] = append(c.samples[unit], value)
}

// reportMedians also starts the samples afresh.
func (c *copyBench) reportMedians(b *testing.B) {
	for unit, values := range c.samples {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
	clear(c.samples)
}

func BenchmarkCopyMount(b *testing.B) {
	d := testbed.StartDocker(b, testbed.DockerOptions{})
	c := newCopyBench(b, d, 1)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			c.besideFloor(b, c.firstRun)
		}
		c.reportMedians(b)
	})
	b.Run("rerun", func(b *testing.B) {
		for b.Loop() {
			c.besideFloor(b, c.editAndRun)
		}
		c.reportMedians(b)
	})
	b.Run("ssh", func(b *testing.B) {
		ssh, local := d.SSH(b), c.env
		defer func() { c.env = local }()
		c.env = append(slices.Clip(c.env), "DOCKER_HOST="+ssh.Host, "PATH="+ssh.Bin+":"+os.Getenv("PATH"))
		c.editAndRun() // This sends the agent and the worker.
		for b.Loop() {
			before := ssh.Received.Load()
			c.editAndRun()
			c.note("sent-MB", float64(ssh.Received.Load()-before)/1e6)
		}
		c.reportMedians(b)
	})
	b.Run("tenfold", func(b *testing.B) {
		large := newCopyBench(b, d, 10)
		for b.Loop() {
			for name, run := range map[string]func(*copyBench) (float64, float64){"first": (*copyBench).firstRun, "rerun": (*copyBench).editAndRun} {
				var seconds, megabytes [2]float64
				for i, bench := range []*copyBench{c, large} {
					if name == "rerun" {
						bench.editAndRun() // The other's "clean" has emptied the engine.
					}
					seconds[i], megabytes[i] = run(bench)
				}
				c.note(name+"-x-time", seconds[1]/seconds[0])
				c.note(name+"-x-memory", megabytes[1]/megabytes[0])
			}
		}
		c.reportMedians(b)
	})
}
