package render

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	junitCounts
	time   junitTime
	suites []junitSuite
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped    int             `xml:"skipped,attr"`
	Time       junitTime       `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Hostname   string          `xml:"hostname,attr,omitempty"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	// UsersTests is the XML of the test cases of checks.
	UsersTests []byte `xml:",innerxml"`
	checks     []*results.Check
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    junitTime    `xml:"time,attr"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junitTime is seconds, without the exponent that readers refuse.
type junitTime float64

func (t junitTime) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(t), 'f', 3, 64), nil
}

// JUnit writes a suite for each cell and a case for each selected check: a
// failure if it was unexpected, an error if it could not be tested, and skipped
// if it is unsupported, a known failure or not run. As skips turn no CI red, a
// run that is incomplete through them alone gets one more case, an error. The
// test cases of the user's own suites follow the checks.
func JUnit(w io.Writer, run *results.Run) error {
	sheet := view.NewSheet(run)
	logs := &view.Logs{Run: run}
	all := junitSuites{}
	for _, cell := range sheet.Cells {
		all.add(newSuite(sheet, cell, logs))
	}
	if !run.Verdict().Complete && all.Errors == 0 {
		suite := junitSuite{Name: sheet.Title(), Timestamp: run.Started.UTC().Format(junitTimestamp)}
		suite.Properties = []junitProperty{{"subject", view.Name(run.Subject)}}
		suite.add(junitCase{
			Name: "run is complete", Class: sheet.Title(),
			Error: &junitResult{Type: "incomplete", Message: sheet.Headline().Detail},
		})
		all.add(suite)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	// A failed write is kept by out until Flush.
	fmt.Fprintf(out, `%s<testsuites name=%s tests="%d" failures="%d" errors="%d" time="%.3f">`+"\n",
		xml.Header, attribute(sheet.Title()), all.Tests, all.Failures, all.Errors, all.time)
	encoder, tests := xml.NewEncoder(out), testWriter{openings: map[string]string{}}
	encoder.Indent("  ", "  ")
	for _, suite := range all.suites {
		suite.UsersTests = tests.of(suite.checks)
		if err := encoder.EncodeElement(suite, xml.StartElement{Name: xml.Name{Local: "testsuite"}}); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("\n</testsuites>\n")
	return out.Flush()
}

const junitTimestamp = "2006-01-02T15:04:05"

func newSuite(sheet *view.Sheet, cell *results.Cell, logs *view.Logs) junitSuite {
	// The name must not depend on what else was selected: CI keeps history by it.
	name := strings.Join(append([]string{sheet.Title()}, view.Pairs(cell.Axes, sheet.Axes)...), " ")
	suite := junitSuite{
		Name: name, Hostname: view.Name(cell.Host), Timestamp: cmp.Or(cell.Started, sheet.Run.Started).UTC().Format(junitTimestamp),
		Properties: slices.DeleteFunc([]junitProperty{
			{"cell", cell.ID}, {"subject", view.Name(sheet.Run.Subject)}, {"image_digest", view.Name(cell.ImageDigest)},
			{"gpu", view.Name(cell.Facts.GPU)}, {"driver", view.Name(cell.Facts.Driver)}, {"platform", view.Name(cell.Facts.Platform)},
		}, func(p junitProperty) bool { return p.Value == "" }),
	}
	for i := range cell.Checks {
		check := &cell.Checks[i]
		if !sheet.Run.InScope(*check) {
			continue
		}
		c := junitCase{Name: view.Name(check.Probe), Class: name, Time: junitTime(check.Seconds)}
		if view.IsProblem(check) {
			result := &junitResult{Message: view.Summary(check), Type: string(check.Status)}
			for _, detail := range view.Details(check) {
				result.Text += detail.Name + ": " + detail.Text + "\n"
			}
			result.Text += strings.Join(append(view.Tail(check), "repeat: "+sheet.RunCommand(cell, check.Probe)), "\n")
			if c.Output = logs.Read(check); check.Unexpected() {
				c.Failure = result
			} else {
				c.Error = result
			}
		} else if check.Status != results.Pass {
			c.Skipped = &junitResult{Message: view.Summary(check)}
		}
		suite.add(c)
		suite.addTests(check)
	}
	return suite
}

func (s *junitSuite) add(c junitCase) {
	s.Cases, s.Tests, s.Time = append(s.Cases, c), s.Tests+1, s.Time+c.Time
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (s *junitSuites) add(suite junitSuite) {
	s.suites, s.time = append(s.suites, suite), s.time+suite.Time
	s.Tests, s.Failures, s.Errors = s.Tests+suite.Tests, s.Failures+suite.Failures, s.Errors+suite.Errors
}
