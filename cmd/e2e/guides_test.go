package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

func readDoc(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", name))
	testbed.Must(t, err)
	return string(text)
}

// shell runs a script with gpumatrix on the PATH. It returns the exit code of
// the first command that fails, and all that was printed.
func (p *project) shell(script string) (code int, output string) {
	p.t.Helper()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", `PATH=$0:$PATH; `+script, filepath.Dir(p.program))
	cmd.Dir, cmd.Env = p.dir, p.env
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	exitNote   = regexp.MustCompile(`# exits (\d)`)
	poclRecipe = regexp.MustCompile(`bootstrap: .*\n +apt: .*`)
)

// quickened swaps the guides' recipe for ready images, and their probes for one.
// Other tests bootstrap images and run every probe, which takes minutes.
func quickened(text string) string {
	return poclRecipe.ReplaceAllLiteralString(text, "from: localhost/gpumatrix-test-guides:${{ matrix.debian }}\nprobes: [copy/host-device]")
}

// followGuides runs each sh block of the pages in one folder, and returns what
// they printed. A block must succeed, unless a comment says how it exits.
func followGuides(t *testing.T, pages ...string) (*project, string) {
	t.Helper()
	engine := testbed.SharedDocker(t)
	for _, suite := range []string{"bookworm", "trixie"} {
		engine.Run(t, "tag", engine.PoCL(t, suite), "localhost/gpumatrix-test-guides:"+suite)
	}
	p := newProject(t, engine, "")
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		p.env = append(p.env, "GIT_"+role+"_NAME=test", "GIT_"+role+"_EMAIL=test@localhost")
	}
	var transcript strings.Builder
	for _, page := range pages {
		for _, block := range shellBlock.FindAllStringSubmatch(readDoc(t, page), -1) {
			want := 0
			if note := exitNote.FindStringSubmatch(block[1]); note != nil {
				want = int(note[1][0] - '0')
			}
			script := block[1]
			if starter, rest, _ := strings.Cut(script, "\n"); strings.HasPrefix(starter, "gpumatrix init") {
				p.gpumatrix(0, strings.Fields(starter)[1:]...)
				p.write("matrix.yaml", quickened(p.read("matrix.yaml")))
				script = rest
			}
			code, output := p.shell(quickened(script))
			if code != want {
				t.Fatalf("%s: this exited %d, want %d:\n%s\n%s", page, code, want, block[1], output)
			}
			transcript.WriteString(output)
		}
	}
	return p, strings.Join(strings.Fields(transcript.String()), " ")
}

func TestGuidesToValidateAndPublish(t *testing.T) {
	t.Parallel()
	p, transcript := followGuides(t, "release.md", "publish.md")
	wantText(t, transcript, "README.md is up to date")
	wantText(t, p.read("README.md"), "| `bookworm` | ✅\u00a0supported |", "| `trixie` | ✅\u00a0supported |", "v1.5.0")
	wantText(t, p.read("junit.xml"), `tests="4"`, `failures="0"`)
	wantText(t, p.read("docs/badge.svg"), "<svg")
}

func TestGuideToReproduce(t *testing.T) {
	t.Parallel()
	p, transcript := followGuides(t, "reproduce.md")
	wantText(t, transcript, "cause: no-device", "only where debian=bookworm and POCL_DEVICES=cpu", "TZ does not matter",
		"The first good debian is trixie", "== init: fail")
	sent := p.read("from-reporter.json")
	wantText(t, sent, `"redacted": true`, "CL_DEVICE_NOT_FOUND")
	if strings.Contains(sent, p.dir) || strings.Contains(sent, `"launch"`) {
		t.Errorf("the reporter's file tells of their machine:\n%s", sent)
	}
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "git", "mmdebstrap")
	p, transcript := followGuides(t, "tutorial.md")
	wantText(t, transcript, "test_double[1024]", "only where group_size=128")
	wantText(t, p.read("README.md"), "| `1024` | ✅\u00a0supported", "| `128` | 🟡\u00a0partial", "long arrays need work groups of 256")
}
