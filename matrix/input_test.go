package matrix

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/probes"
)

func utf16LE(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func plans(m *Matrix) []Plan {
	var all []Plan
	for _, cell := range m.Cells {
		all = append(all, m.Plan(cell))
	}
	return all
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	crlf := replace("\n", "\r\n")
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":        func(s string) string { return "\ufeff" + crlf(s) },
		"PowerShell":          func(s string) string { return utf16LE(crlf(s)) },
		"Windows-1252":        replace("é", "\xe9"),
		"non-breaking spaces": replace(" ", "\u00a0"),
		"stray spaces":        replace("\n", "  \n", ": ", " :  ", ", ", " , "),
		"no last newline":     strings.TrimSpace,
		"document markers":    func(s string) string { return "---\n" + s + "...\n---\n" },
		"other spellings":     replace("linux,", "Linux,", "platform: linux", "platform: LINUX", "wsl", "WSL2", "512M", "512MiB", "1g", "1024 MB", "2m", "120s"),
	} {
		for path, data := range samples(t, "ok") {
			t.Run(name+"/"+filepath.Base(path), func(t *testing.T) {
				clean, saved := mustParse(t, string(data), Options{}), mustParse(t, save(string(data)), Options{})
				checkEqual(t, plans(clean), plans(saved), samePattern)
				checkEqual(t, clean.Hosts, saved.Hosts)
			})
		}
	}
}

func TestWindowsPathsKeepTheirDrive(t *testing.T) {
	m := mustParse(t, `mounts: ['C:\my src:/src:copy', 'D:/data:/data']`, Options{})
	mounts := m.Plan(m.Cells[0]).Mounts
	if got := fmt.Sprint(mounts); !regexp.MustCompile(`C:\\my src /src copy.*D:.data /data ro`).MatchString(got) {
		t.Error(got)
	}
}

// numbered repeats a format that takes a count and its successor.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

const allAxes = "${{ matrix.a0 }} ${{ matrix.a1 }} ${{ matrix.a2 }} ${{ matrix.a3 }} ${{ matrix.a4 }}"

// oversized returns a file past each limit, by a word of the refusal.
func oversized() map[string]string {
	var tangle strings.Builder
	for i := range 20 {
		tangle.WriteString(numbered(9, fmt.Sprintf("    - {a%d: %%d, a%d: %%d}\n", i, 39-i)))
	}
	return map[string]string{
		"limit of 512 KiB":         strings.Repeat("# padding\n", 60_000),
		"limit of 32 levels":       "matrix: " + strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"nested deeper":            strings.Repeat("[", 400_000),
		"aliases expanded":         "a0: &a0 [x]\n" + numbered(12, "a%[2]d: &a%[2]d ["+strings.Repeat("*a%[1]d, ", 9)+"x]\n"),
		"values or 8 MiB":          "a: &a " + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*a,", 50_000) + "x]",
		"more keys than the limit": "env: {" + numbered(2000, "A%d: %d, ") + "}",
		"more entries":             "probes: [" + numbered(2000, "p%d_%d, ") + "]",
		"more axes":                product(101, 1),
		"100000000000000000000 cells by the end of this block, over the limit of 250000": product(20, 10),
		"cells times their axes":        product(5, 10) + numbered(30, "  b%d: %d\n"),
		"values of all cells":           product(3, 10) + "  long: " + strings.Repeat("x", 100_000),
		"grows past":                    "matrix:\n  a0: xx\n" + numbered(40, "  a%[2]d: ${{ matrix.a%[1]d }}${{ matrix.a%[1]d }}\n"),
		"includes times its values":     product(1, 3000) + "  exclude:\n" + numbered(2000, "    - {a0: [%d, %d]}\n"),
		"limit of 30000000 steps":       product(5, 10) + "probes:\n" + numbered(20, "  - {name: p%d-%d, run: x, output: '"+allAxes+"'}\n"),
		"tie too many axes":             product(40, 10) + "  exclude:\n" + tangle.String(),
		"stacked higher than the limit": "images:\n" + numbered(40, "  r%d: {from: r%d}\n"),
	}
}

func TestLimits(t *testing.T) {
	for want, text := range oversized() {
		_, err := Parse([]byte(text), "matrix.yaml", Options{})
		checkError(t, err, want)
	}
	_, err := Parse([]byte(product(3, 1000)), "matrix.yaml", Options{Pairwise: true})
	checkError(t, err, "too many pairs")
}

func TestLoadStopsReadingAtTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "matrix.yaml")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<30)); err != nil {
		t.Fatal(err)
	}
	_, err := Load(path, Options{})
	checkError(t, err, "limit of 512 KiB")
}

func FuzzParse(f *testing.F) {
	for _, folder := range []string{"ok", "warn", "bad"} {
		for _, data := range samples(f, folder) {
			f.Add(data, folder == "ok")
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, pairwise bool) {
		m, err := Parse(data, "matrix.yaml", Options{Pairwise: pairwise})
		if err != nil {
			found, _ := errors.AsType[Problems](err)
			for _, p := range found {
				if p.Line < 1 || p.Column < 1 || strings.Contains(p.String(), "\x1b") {
					t.Errorf("bad problem %#v", p)
				}
			}
			if len(found) == 0 {
				t.Errorf("no position in %v", err)
			}
			return
		}
		if len(m.Cells) == 0 {
			t.Error("no cells")
		}
		for _, cell := range m.Cells[:min(len(m.Cells), 20)] {
			checkPlanCanTest(t, m.Plan(cell))
		}
	})
}

func checkPlanCanTest(t *testing.T, p Plan) {
	if len(p.Probes) == 0 || (p.Probes[0].Name == "init") == (p.Settings.Backend == BackendNone) {
		t.Fatalf("backend %s has the probes %v", p.Settings.Backend, probeNames(p))
	}
	var names file.Set[string]
	for _, probe := range p.Probes {
		own := probe.Script != "" || probe.Argv != nil || probe.ABI != nil
		if !names.Add(probe.Name) || !own && probes.Expand(probe.Name) == nil || probe.Timeout <= 0 || probe.Repeat < 1 {
			t.Errorf("bad probe %+v", probe)
		}
	}
}

// BenchmarkRefuse measures how long each limit takes to refuse a file.
func BenchmarkRefuse(b *testing.B) {
	for name, text := range oversized() {
		b.Run(name[:min(len(name), 30)], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse([]byte(text), "matrix.yaml", Options{}); err == nil {
					b.Fatal("accepted")
				}
			}
		})
	}
}

// BenchmarkPlan reads 100,000 cells with commands that differ in each of them.
func BenchmarkPlan(b *testing.B) {
	for _, count := range []int{1, 200} {
		text := product(5, 10) + "  image: app:${{ matrix.a0 }}\nprobes:\n" + numbered(count, "  - {name: p%d-%d, run: 'test "+allAxes+"'}\n")
		b.Run(fmt.Sprint("probes=", count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustParse(b, text, Options{})
			}
		})
	}
}
