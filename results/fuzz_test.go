package results

import (
	"bufio"
	"bytes"
	"os"
	"testing"
)

func FuzzResults(f *testing.F) {
	f.Add([]byte(`{"schema":1,"cells":[{"id":"a","axes":{"x":{"y":null}},"checks":[{"probe":"p","status":"crash"}],` +
		`"variants":[{"id":"a","checks":[{"probe":"p","status":"fail","log":"../x"}]}]}]}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	fuzzDecoder(f, resultsFile, decodeResults)
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte(`{"run":{"schema":1},"planned":1}` + "\n" + `{"cell":{"id":"a"}}` + "\n" + `{"in":"a","check":{"probe":"p","status":"pass"}}` + "\n{\"in"))
	f.Add([]byte(`{"run":{"schema":1},"planned":99999999999}`))
	fuzzDecoder(f, journalFile, decodeJournal)
}

// fuzzDecoder checks that whatever opens can be saved and opened again with the
// same verdict, and is green only if something was tested and nothing went wrong.
func fuzzDecoder(f *testing.F, name string, decode func(*bufio.Reader) (*Run, error)) {
	seed, err := os.ReadFile("testdata/schema1/" + name)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := decode(bufio.NewReader(bytes.NewReader(data)))
		if err != nil || run.validate() != nil {
			return
		}
		code, ran := run.Verdict().Code, false
		for _, check := range run.allChecks() {
			ran = ran || check.Status.decided()
			if code == AsExpected && (check.Unexpected() || check.Status == Error) {
				t.Fatalf("green, with %+v", check)
			}
		}
		if code == AsExpected && !ran {
			t.Fatal("green, with nothing tested")
		}
		if Compare(run, run).Worse() {
			t.Fatal("worse than itself")
		}
		var saved bytes.Buffer
		if run.Redact(nil, nil).WriteJSON(&saved) != nil {
			return // A year beyond 9999.
		}
		if again, err := decodeResults(bufio.NewReader(&saved)); err != nil || again.Verdict().Code != code {
			t.Fatalf("saved and opened again: %+v, %v", again, err)
		}
	})
}
