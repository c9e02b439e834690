package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// describe gives a line to each case, with the start of its message.
func describe(t *testing.T, report string) (lines []string) {
	t.Helper()
	var cases wire.Cases
	if err := ReadJUnit([]byte(report), &cases); err != nil {
		t.Fatal(err)
	}
	for _, id := range cases.Passed {
		lines = append(lines, "pass "+id)
	}
	for _, c := range cases.Failed {
		lines = append(lines, fmt.Sprintf("fail %s %.23s", c.ID, c.Message))
	}
	for _, c := range cases.Skipped {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("skip %s %.23s", c.ID, c.Message)))
	}
	return lines
}

func TestReportsOfRealRunners(t *testing.T) {
	for name, want := range map[string][]string{
		"pytest.xml": {
			"pass test_math::test_add", "pass test_math.TestSizes::test_size[1]", "pass test_math.TestSizes::test_size[a*b]",
			"fail test_math::test_sub AssertionError: a <b> &", "fail test_math::test_teardown failed on teardown with",
			"skip test_math::test_fp64 no fp64", "skip test_math::test_xfail known",
		},
		"pytest-interrupted.xml": {"skip test_math::test_fp64 no fp64"},
		"ctest.xml": {
			"pass add::add", "fail sub::sub 2 - 1 is not 0", "fail missing::missing Unable to find executab",
			"skip fp64::fp64 SKIP_RETURN_CODE=77", "skip later::later disabled",
		},
		"ctest-gtest.xml": {"pass all::all", "skip device::device [ PASSED ] 0 tests."},
		"gtest.xml": {
			"pass Math::Add", "fail Math::Sub t.cc:3\nExpected equalit", "fail Device:: t.cc:6\nFailed\nno device",
			"skip Math::Fp64 t.cc:4\nno fp64", "skip Math::DISABLED_Later suppressed", "skip Device::Copy t.cc:7",
		},
		"nextest.xml": {"pass mylib::add", "pass mylib::second_try", "fail mylib::sub thread 'sub' (11725) pa"},
		"gotestsum.xml": {
			"pass example.com/mylib::TestAdd/small", "pass example.com/mylib::TestAdd",
			"fail example.com/mylib::TestSub === RUN   TestSub\n    m", "fail example.com/mylib/broken::TestMain FAIL\texample.com/mylib/",
			"skip example.com/mylib::TestFP64 === RUN   TestFP64",
		},
		"gotestsum-subtests.xml": {
			"pass example.com/mylib::TestAdd/cpu", "pass example.com/mylib::TestAdd",
			"skip example.com/mylib::TestGPU/copy/small === RUN   TestGPU/copy/", "skip example.com/mylib::TestGPU/add === RUN   TestGPU/add",
			"skip example.com/mylib::TestAdd/gpu === RUN   TestAdd/gpu",
			"skip example.com/mylib::TestGPU/copy all of its subtests wer", "skip example.com/mylib::TestGPU all of its subtests wer",
		},
		"bun.xml": {"pass math.test.js::add", "fail floats::sub AssertionError", "skip floats::fp64", "skip floats::later TODO"},
	} {
		report := fixture(t, name)
		if diff := cmp.Diff(want, describe(t, report)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		for size := range len(strings.TrimSpace(report)) {
			if size%7 == 0 && ReadJUnit([]byte(report[:size]), new(wire.Cases)) == nil {
				t.Fatalf("%s passed for whole when cut after %d bytes", name, size)
			}
		}
	}
}

// These reports follow the source of each reporter. Julia did not write them.
func TestReportsInTheFormsOfJuliasReporters(t *testing.T) {
	for reporter, cases := range map[string]string{
		"ReTestItems": `<testcase name="add" tests="3" skipped="2" failures="0" errors="0"><properties/></testcase>
			<testcase name="sub" tests="2" skipped="0" failures="1" errors="0"><error message="wrong">log</error></testcase>
			<testcase name="fp64" tests="1" skipped="1" failures="0" errors="0"><properties/></testcase>`,
		"TestReports": `<testcase name="add" id="1"/><testcase name="sub" id="2"><failure message="wrong" type="test">log</failure></testcase>
			<testcase name="fp64" id="3"><skip/></testcase>`,
	} {
		report := `<testsuites failures="1"><testsuite name="math" failures="1">` + cases + `</testsuite></testsuites>`
		if diff := cmp.Diff([]string{"pass math::add", "fail math::sub wrong", "skip math::fp64"}, describe(t, report)); diff != "" {
			t.Errorf("%s: %s", reporter, diff)
		}
	}
}

func TestAJuliaTestItemWithoutAssertionsDoesNotPass(t *testing.T) {
	report := `<testsuite name="gpu"><testcase name="add" tests="0" skipped="0" failures="0" errors="0"><properties/></testcase></testsuite>`
	if diff := cmp.Diff([]string{"skip gpu::add"}, describe(t, report)); diff != "" {
		t.Error(diff)
	}
}

func TestAnOutputThatCTestCutShortMakesNoSkip(t *testing.T) {
	report := `<testsuite name="s"><testcase name="a" status="run"><system-out>sss [ 10%]
...
[This part of the test output was removed since it exceeds the threshold of 1024 bytes.]</system-out></testcase></testsuite>`
	if diff := cmp.Diff([]string{"pass s::a"}, describe(t, report)); diff != "" {
		t.Error(diff)
	}
}

func TestReportsReadAlikeInAnyEncoding(t *testing.T) {
	const body = `<testsuite name="s"><testcase name="é"/></testsuite>`
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF<?xml version='1.0' encoding='UTF-16'?>" + body)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, report := range []string{
		"\uFEFF<?xml version='1.0'?>\r\n" + body + "\r\n",
		string(wide),
		"<?xml version='1.0' encoding='ISO-8859-1'?>" + strings.ReplaceAll(body, "é", "\xe9"),
		strings.Replace(body, "/>", "><system-out>\x1b[1m \xff &#27; &#x1b;</system-out></testcase>", 1),
	} {
		if diff := cmp.Diff([]string{"pass s::é"}, describe(t, report)); diff != "" {
			t.Errorf("%q: %s", report, diff)
		}
	}
}

func TestAReportInWindows1252KeepsItsPunctuation(t *testing.T) {
	report := "<?xml version='1.0' encoding='windows-1252'?><testsuite name='s'><testcase name='\x93a\x94'/></testsuite>"
	if diff := cmp.Diff([]string{"pass s::“a”"}, describe(t, report)); diff != "" {
		t.Error(diff)
	}
}

func TestAFailureOutsideAnyCaseCounts(t *testing.T) {
	for report, want := range map[string]string{
		`<testsuite name="s"><testcase name="a"/><error message="no device"/></testsuite>`: "fail s:: no device",
		`<testsuite errors="1" name="s"><testcase name="a"/></testsuite>`:                  "fail s:: the report counts failu",
	} {
		if diff := cmp.Diff([]string{"pass s::a", want}, describe(t, report)); diff != "" {
			t.Errorf("%s: %s", report, diff)
		}
	}
}

func TestBadReportsAreRefused(t *testing.T) {
	for report, want := range map[string]string{
		"":                         "empty",
		"3 passed":                 "not XML",
		"<html></html>":            "<html>",
		"<testsuite>\n<testcase n": "cut short or damaged at line 2",
		"<testsuite/></testsuite>": "damaged",
		`<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><testsuite name="&e;"/>`: "damaged",
		strings.Repeat("<testsuite>", 101):                                     "nested",
		`<testsuite><testcase name="` + strings.Repeat("n", 5000) + `"/>`:      "longer than",
	} {
		if err := ReadJUnit([]byte(report), new(wire.Cases)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", report, err, want)
		}
	}
	repetitive := `<testsuite name="` + strings.Repeat("n", 4000) + `">` + strings.Repeat(`<testcase name="a"/>`, 20_000) + "</testsuite>"
	if err := ReadJUnit([]byte(repetitive), new(wire.Cases)); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("80 MB of ids gave %v", err)
	}
	full := wire.Cases{Passed: make([]string, maxCases)}
	if err := ReadJUnit([]byte("<testsuite><testcase/></testsuite>"), &full); err == nil {
		t.Error("a case past the limit was accepted")
	}
}

func TestClosingLinesOfRealRunners(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		output := fixture(t, filepath.Base(path))
		for _, output := range []string{output, strings.ReplaceAll(output, "\n", "\r\n")} {
			if line := NothingRan(output); (line != "") != strings.Contains(path, "none") {
				t.Errorf("%s: got %q", path, line)
			}
		}
	}
	for output, want := range map[string]string{
		fixture(t, "pytest-none-quiet.txt"):                                     "1 skipped, 5 deselected, 1 xfailed in 0.03s",
		fixture(t, "pytest-none-silent.txt"):                                    strings.Repeat("s", 28) + "x [100%]",
		"Downloading ... [100%]\n" + fixture(t, "gtest-none-skipped.txt"):       "[ PASSED ] 0 tests.",
		fixture(t, "gtest-none-skipped.txt") + fixture(t, "meson-passed.txt"):   "[ PASSED ] 0 tests.",
		"test_a.py .ss [ 50%]\nsss [100%]\n":                                    "",
		fixture(t, "unittest-none-skipped.txt"):                                 "Ran 1 test in 0.000s: OK (skipped=1)",
		fixture(t, "cargo-passed.txt") + fixture(t, "cargo-none-skipped.txt"):   "",
		fixture(t, "gtest-none-skipped.txt") + fixture(t, "ctest-passed.txt"):   "",
		"copied 0 files, 3 skipped in 2s\nlast time: 47 skipped in 0.12s, ok\n": "",
	} {
		if got := NothingRan(output); got != want {
			t.Errorf("got %q, want %q, from\n%s", got, want, output)
		}
	}
}

func TestRealRunnersThatStopEarly(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		output := fixture(t, filepath.Base(path))
		for _, output := range []string{output, strings.ReplaceAll(output, "\n", "\x1b[0m\r\n")} {
			if err := CheckFinished(output); (err != nil) != strings.Contains(path, "stopped") {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
	if err := CheckFinished(fixture(t, "nextest-stopped.txt")); err == nil || !strings.Contains(err.Error(), "(1/2 tests run)") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkReadJUnit(b *testing.B) {
	report := []byte("<testsuite>" + strings.Repeat(`<testcase classname="test.test_array" name="test_sum[float32-1024]" time="0.01"/>`, 20_000) + "</testsuite>")
	for b.Loop() {
		if err := ReadJUnit(report, new(wire.Cases)); err != nil {
			b.Fatal(err)
		}
	}
}
