package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// Each cell edits the source through an rw mount, which no cell's copy may show.
const keptMatrix = `
mounts: ['src:/src:copy', 'src:/live:rw']
cache: [/ccache]
matrix: {env.N: [1, 2]}
probes:
  - name: check
    run: echo >>/ccache/uses; echo $(cat /src/file) $(wc -l </ccache/uses); echo edited >/live/file; echo mine >/src/file; false
`

func TestWhatIsKeptBetweenRuns(t *testing.T) {
	d := testbed.StartDocker(t, testbed.DockerOptions{})
	p := newProject(t, d, commandMatrix(d.Busybox(t), keptMatrix))
	gocache, err := exec.Command("go", "env", "GOCACHE").Output()
	testbed.Must(t, err)
	cache := t.TempDir()
	p.env = append(p.env, "XDG_CACHE_HOME="+cache, "GOCACHE="+strings.TrimSpace(string(gocache)))
	wantRun := func(content string, outputs ...string) {
		t.Helper()
		p.write("src/file", content)
		for i, cell := range p.run(1, "--jobs", "1").Cells {
			wantText(t, p.gpumatrix(0, "logs", cell.ID, "check").stdout, outputs[i])
		}
	}
	wantRun("first", "first 1", "first 2")
	p.gpumatrix(0, "clean")
	wantRun("again", "again 3", "again 4")

	wantText(t, p.gpumatrix(0, "clean", "--cache").stdout, "removed folder "+cache, "removed volume ")
	snapshots, err := os.ReadDir(cache + "/gpumatrix/snapshots")
	if volumes := d.Run(t, "volume", "ls", "--quiet"); err != nil || volumes != "" || len(snapshots) > 0 {
		t.Errorf("left behind: %s %v (%v)", volumes, snapshots, err)
	}
}

func TestRootlessDockerCannotLimitMemory(t *testing.T) {
	d := testbed.StartRootlessDocker(t)
	p := newProject(t, d, commandMatrix(d.Busybox(t), "matrix: {memory: [64M, null]}\nprobes: [{name: fill, run: dd if=/dev/zero of=/dev/null bs=100M count=1}]\n"))
	cells := p.run(3).Cells
	wantCheck(t, cells[0], "fill", results.NotRun, "cannot enforce memory")
	wantCheck(t, cells[1], "fill", results.Pass)
	wantText(t, p.gpumatrix(3, "doctor").stdout, "cannot enforce memory")
}

func TestRouteSaysWhatAnEngineCannotBuild(t *testing.T) {
	d := testbed.StartDocker(t, testbed.DockerOptions{})
	p := newProject(t, d, commandMatrix("app", "images: {app: {dockerfile: Dockerfile, target: whel}}\nprobes: [{name: check, run: 'true'}]\n"))
	p.write("Dockerfile", "FROM localhost/any AS wheel\nRUN <<EOF\ntrue\nEOF\n")
	wantText(t, p.gpumatrix(0, "plan", "--route").stdout, `no stage named "whel"`)
	p.write("matrix.yaml", strings.Replace(p.read("matrix.yaml"), "whel", "wheel", 1))
	wantText(t, p.gpumatrix(0, "plan", "--route").stdout, "a here-document needs Docker 23")
}
