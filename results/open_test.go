package results_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

// The fixture was written by the first release. It is never regenerated: every
// later release must open it as it is.
func TestOpenSchema1(t *testing.T) {
	const fixture = "testdata/schema1"
	run := open(t, fixture)
	wantStatuses(t, run, strings.Join([]string{
		"greet:pass feature:unsupported suite/wrong:pass suite/crash:pass suite/slow:pass",
		"greet:pass feature:unsupported suite/wrong:pass suite/crash:pass suite/slow:pass",
		"greet:pass feature:unsupported suite/wrong:fail suite/crash:crash suite/slow:timeout",
		"greet:pass feature:unsupported suite/wrong:pass suite/crash:crash suite/slow:pass",
		"greet:not-run feature:not-run suite/wrong:not-run suite/crash:not-run suite/slow:not-run",
	}, " | "))
	bad := run.Cells[2]
	if crash := bad.Checks[3]; crash.Signal != "SIGSEGV" || !crash.Expected || crash.Known != "it always does" || !bad.Axes["env.MODE"].Null {
		t.Errorf("read %+v", bad)
	}
	if got := logOf(t, run, bad.Checks[2]); got != "2 is not 3\n" {
		t.Errorf("the log holds %q", got)
	}
	if verdict := run.Verdict(); run.Subject != "v1.0.0" || verdict.Code != 1 || !verdict.Complete {
		t.Errorf("subject %q, verdict %+v", run.Subject, verdict)
	}
	var stored, rewritten any
	must(t, json.Unmarshal([]byte(read(t, fixture+"/results.json")), &stored))
	must(t, json.Unmarshal([]byte(jsonOf(t, run)), &rewritten))
	if lost := missingFrom(rewritten, stored, "run"); lost != "" {
		t.Errorf("written again, %s is gone or changed", lost)
	}
	journal := write(t, filepath.Join(t.TempDir(), "journal.jsonl"), read(t, fixture+"/journal.jsonl"))
	if diff := cmp.Diff(jsonOf(t, run), jsonOf(t, open(t, journal))); diff != "" {
		t.Errorf("its journal gives another run:\n%s", diff)
	}
}

// missingFrom returns the path of something in the decoded JSON old that now
// lacks. Fields may have been added.
func missingFrom(now, old any, path string) (lost string) {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range old {
			if field, ok := fields[name]; !ok {
				return path + "." + name
			} else if lost = missingFrom(field, value, path+"."+name); lost != "" {
				return lost
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(old) {
			return path
		}
		for i := 0; i < len(old) && lost == ""; i++ {
			lost = missingFrom(items[i], old[i], path)
		}
	default:
		if now != old {
			return path
		}
	}
	return lost
}

func TestEveryStoredFieldIsInTheManual(t *testing.T) {
	_, manual, _ := strings.Cut(read(t, "../docs/results.md"), "## results.json")
	for _, stored := range []any{
		results.Run{}, results.Axis{}, results.Sample{}, results.Cell{}, results.Check{}, results.Facts{},
		results.Launch{}, results.Mount{}, results.Command{}, results.Fingerprint{}, results.Tests{}, results.Cases{},
		results.Case{}, results.Used{}, results.Package{},
	} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(stored)) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "-" && !field.Anonymous && !strings.Contains(manual, "`"+name+"`") && !strings.Contains(manual, "`"+name+"?`") {
				t.Errorf("%T.%s is stored as %q, which docs/results.md does not name", stored, field.Name, name)
			}
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	cell := func(checks string) string { return `{"schema":1,"cells":[{"id":"ab",` + checks + `}]}` }
	const pass, fail = `{"probe":"a","status":"pass","expected":true}`, `{"probe":"a","status":"fail"}`
	for text, want := range map[string]string{
		``:                          "damaged",
		`{"schema":1,"cells":[{"id`: "damaged",
		`{"cells":[]}`:              `no "schema"`,
		`{"schema":2,"cells":[]}`:   "schema 2",
		`{"schema":2,"cells":7}`:    "upgrade",
		`{"schema":1,"cells":[{"id":"../../x"}]}`:                                               "not a cell's id",
		`{"schema":1,"cells":[{"id":"ab"},{"id":"ab"}]}`:                                        "twice",
		cell(`"axes":{"a":1}`):                                                                  "axis value",
		cell(`"checks":[{"probe":"a","status":"PASS"}]`):                                        "unknown status",
		cell(`"checks":[{"probe":"a"}]`):                                                        "unknown status",
		cell(`"checks":[` + fail + `,` + pass + `]`):                                            "twice",
		cell(`"variants":[{"id":"cd"}]`):                                                        "not a variant",
		cell(`"checks":[` + pass + `],"variants":[{"id":"ab","checks":[` + fail + `]}]`):        "hides a worse result",
		cell(`"axes":{"a":` + strings.Repeat(`{"a":`, 5000) + `""` + strings.Repeat(`}`, 5001)): "nested",
	} {
		_, err := results.Open(write(t, filepath.Join(t.TempDir(), "results.json"), text))
		wantError(t, err, want)
	}
	for text, want := range map[string]string{
		`{"run":{"schema":2,"started":7}}`: "schema 2",
		`{"run":{"schema":1},"planned":1}` + "\n" + `{"cell":{"id":"ab"}}` + "\n" + `{"in":"ab","check":{"probe":"a","status":"ok"}}`: "unknown status",
		`{"run":{"schema":1}}` + "\n" + `{"novel":1}`: "unknown kind of record",
	} {
		_, err := results.Open(write(t, filepath.Join(t.TempDir(), "journal.jsonl"), text))
		wantError(t, err, want)
	}
	_, err := results.Open(filepath.Join(t.TempDir(), "absent"))
	wantError(t, err, "no run at")
	_, err = results.Open("/dev/zero")
	wantError(t, err, "not a results file")
	for _, name := range []string{"results.json", "journal.jsonl", "sent.json"} {
		huge := write(t, filepath.Join(t.TempDir(), name), "{")
		must(t, os.Truncate(huge, 1<<30+1))
		_, err = results.Open(huge)
		wantError(t, err, "limit of 1 GiB")
	}
}

func TestOpenFilesAsWindowsSavesThem(t *testing.T) {
	text := jsonOf(t, example.Small())
	wide := "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(text, "\n", "\r\n"), ""), "\x00") + "\x00"
	for _, saved := range []string{"\uFEFF" + text, wide} {
		if got := jsonOf(t, open(t, write(t, filepath.Join(t.TempDir(), "sent.json"), saved))); got != text {
			t.Errorf("got %.200s", got)
		}
	}
}

func TestStrangersFileStaysInItsRun(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, "run")
	outside := write(t, filepath.Join(home, "secret"), "SECRET")
	write(t, filepath.Join(dir, ".env"), "SECRET")
	write(t, filepath.Join(dir, "logs", "real.log"), "real")
	must(t, os.Symlink(outside, filepath.Join(dir, "logs", "far")))
	must(t, os.Symlink("../.env", filepath.Join(dir, "logs", "near")))

	wantNoSecret := func(path string, logs ...string) {
		t.Helper()
		for _, log := range logs {
			sent := example.Of("a:fail")
			sent.Cells[0].Checks[0].Log = log
			run := open(t, write(t, path, jsonOf(t, sent)))
			if output, err := run.ReadLog(run.Cells[0].Checks[0]); err == nil {
				t.Errorf("read %q from %q", output, log)
			}
			for _, derived := range []*results.Run{merge(t, run), run.Redact(nil, nil)} {
				if check := derived.Cells[0].Checks[0]; logOf(t, derived, check) != "" || len(check.Notes) != 1 {
					t.Errorf("%q became %+v", log, check)
				}
			}
		}
	}
	wantNoSecret(filepath.Join(dir, "results.json"), outside, "../secret", ".env", "logs/../.env", "logs/../../secret", "logs/far", "logs/near", "logs//"+outside)
	// A file that was merely saved there owns nothing beside it.
	wantNoSecret(filepath.Join(dir, "sent.json"), "logs/real.log")

	linked := t.TempDir()
	write(t, filepath.Join(linked, ".env"), "SECRET")
	must(t, os.Symlink(".", filepath.Join(linked, "logs")))
	wantNoSecret(filepath.Join(linked, "results.json"), "logs/.env")

	must(t, os.Symlink(filepath.Join(dir, "results.json"), filepath.Join(home, "results.json")))
	_, err := results.Open(home)
	wantError(t, err, "escapes")
}
