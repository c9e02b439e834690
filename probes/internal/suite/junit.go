// Package suite reads what a user's test runner says about its tests: a JUnit
// report, or else the closing line of its output.
package suite

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// These limits hold for all the reports of one check together.
const (
	MaxReportBytes = 64 << 20
	maxCases       = 200_000
	maxIDBytes     = 4 << 10
	maxDepth       = 100
)

// ReadJUnit adds the cases of one report to cases. After an error, cases may
// hold a part of the report.
func ReadJUnit(report []byte, cases *wire.Cases) error {
	r := junitReader{decoder: newDecoder(report), cases: cases}
	passedBefore, failedBefore, skippedBefore := len(cases.Passed), len(cases.Failed), len(cases.Skipped)
	if err := r.read(); err != nil {
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return fmt.Errorf("it is cut short or damaged at line %d: %.100s", syntax.Line, syntax.Msg)
		}
		return err
	}
	if r.countsFailures != nil && len(cases.Failed) == failedBefore {
		cases.Failed = append(cases.Failed, wire.Case{ID: *r.countsFailures + "::", Message: "the report counts failures, but names no case that failed"})
	}
	passed, skipped := splitEmptyParents(cases.Passed[passedBefore:], cases.Skipped[skippedBefore:])
	cases.Passed, cases.Skipped = append(cases.Passed[:passedBefore], passed...), append(cases.Skipped, skipped...)
	return nil
}

type junitReader struct {
	decoder *xml.Decoder
	cases   *wire.Cases
	// suites holds the names of the suites that enclose the next element.
	suites []string
	// countsFailures is the name of a suite whose totals include a failure.
	countsFailures *string
}

func (r *junitReader) read() error {
	sawSuite := false
	for {
		token, err := r.decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && sawSuite:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it is empty, or is not XML")
		case err != nil:
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			sawSuite = true
			if err := r.readElement(token); err != nil {
				return err
			}
		case xml.EndElement:
			r.suites = r.suites[:len(r.suites)-1]
		}
	}
}

// readElement enters a suite, and reads any other element to its end.
func (r *junitReader) readElement(start xml.StartElement) error {
	kind := start.Name.Local
	if kind == "testsuites" || kind == "testsuite" {
		return r.enterSuite(start)
	}
	if len(r.suites) == 0 {
		return fmt.Errorf("it is not a JUnit report: it has <%.40s> in place of <testsuites>", kind)
	}
	var c testCase
	var err error
	switch kind {
	case "testcase":
		err = r.decoder.DecodeElement(&c, &start)
	case "failure", "error":
		// A failure outside any case, as in a suite's own set-up, still counts.
		c.Failures = make([]detail, 1)
		err = r.decoder.DecodeElement(&c.Failures[0], &start)
	default:
		return r.decoder.Skip()
	}
	if err != nil {
		return err
	}
	return r.add(c)
}

func (r *junitReader) enterSuite(start xml.StartElement) error {
	if len(r.suites) == maxDepth {
		return fmt.Errorf("its suites are nested more than %d deep", maxDepth)
	}
	var name string
	for _, attribute := range start.Attr {
		switch attribute.Name.Local {
		case "name":
			name = attribute.Value
		case "failures", "errors":
			if strings.Trim(attribute.Value, "0 ") != "" {
				r.countsFailures = &name
			}
		}
	}
	r.suites = append(r.suites, name)
	return nil
}

// A testCase has no field for the failures of attempts that were retried, such
// as nextest's flakyFailure. The runner's last word counts.
type testCase struct {
	Class    string   `xml:"classname,attr"`
	Name     string   `xml:"name,attr"`
	Status   string   `xml:"status,attr"`
	Result   string   `xml:"result,attr"`
	Failures []detail `xml:"failure"`
	Errors   []detail `xml:"error"`
	Skipped  *detail  `xml:"skipped"`
	Output   string   `xml:"system-out"`

	// Julia's reporters have their own ways to tell of a skip. TestReports has
	// written <skip>, and ReTestItems only counts the assertions of a case.
	Skip              *detail `xml:"skip"`
	Assertions        string  `xml:"tests,attr"`
	SkippedAssertions string  `xml:"skipped,attr"`
}

// skippedInJulia also holds for a case with no assertions, which is what
// "if CUDA.functional()" leaves of one on a machine without a GPU.
func (c testCase) skippedInJulia() bool {
	return c.Skip != nil || c.Assertions != "" && number(c.SkippedAssertions) >= number(c.Assertions)
}

// emptyUnderCTest returns the closing line of a program that skipped all its
// tests, which CTest passes for its exit status. An output that CTest has cut
// short decides nothing, as the passes may be in the part that is gone.
func (c testCase) emptyUnderCTest() string {
	if c.Status != "run" || strings.Contains(c.Output, "of the test output was removed") {
		return ""
	}
	return NothingRan(c.Output)
}

type detail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// CTest writes these as skipped, although it counts them as failed.
var ctestFailures = []string{"Unable to find executable", "Required Files Missing", "Fixture dependency failed", "Missing Configuration"}

func (r *junitReader) add(c testCase) error {
	// Bun, GoogleTest and gotestsum leave the class out of some cases.
	id := cmp.Or(c.Class, r.suites[len(r.suites)-1]) + "::" + c.Name
	if len(id) > maxIDBytes {
		return fmt.Errorf("the name of a case is longer than %d bytes: %.60q", maxIDBytes, id)
	}
	if len(r.cases.Passed)+len(r.cases.Failed)+len(r.cases.Skipped) >= maxCases {
		return fmt.Errorf("a check may have at most %d cases; split the suite over several probes", maxCases)
	}
	// The ids can be far longer than the report, since each repeats its suite's name.
	if r.cases.IDBytes += len(id); r.cases.IDBytes > MaxReportBytes {
		return fmt.Errorf("the names of a check's cases may hold at most %d MiB together", MaxReportBytes>>20)
	}
	failures := append(c.Failures, c.Errors...) //nolint:gocritic // c is a copy.
	if c.Skipped != nil && c.Status == "notrun" && slices.Contains(ctestFailures, c.Skipped.Message) {
		failures = append(failures, *c.Skipped)
	}
	switch nothingRan := c.emptyUnderCTest(); {
	case len(failures) > 0:
		r.cases.Failed = append(r.cases.Failed, wire.Case{ID: id, Message: failures[0].message(c.Output)})
	case c.Status == "fail" || c.Status == "failed":
		r.cases.Failed = append(r.cases.Failed, wire.Case{ID: id})
	case c.Skipped != nil:
		r.cases.Skipped = append(r.cases.Skipped, wire.Case{ID: id, Message: c.Skipped.message("")})
	case c.Status == "notrun" || c.Status == "disabled" || c.Status == "skipped" || c.Result == "skipped":
		r.cases.Skipped = append(r.cases.Skipped, wire.Case{ID: id, Message: cmp.Or(c.Result, c.Status)})
	case c.skippedInJulia():
		r.cases.Skipped = append(r.cases.Skipped, wire.Case{ID: id})
	case nothingRan != "":
		r.cases.Skipped = append(r.cases.Skipped, wire.Case{ID: id, Message: nothingRan})
	case c.Name == "":
		// This is how pytest writes the test in which it was interrupted.
	default:
		r.cases.Passed = append(r.cases.Passed, id)
	}
	return nil
}

// message returns the most useful text. CTest and gotestsum say only "Failed"
// in the attribute, and Bun gives only a type.
func (d detail) message(output string) string {
	specific := d.Message
	if specific == "Failed" {
		specific = ""
	}
	return cmp.Or(strings.TrimSpace(specific), strings.TrimSpace(d.Text), strings.TrimSpace(output), d.Message, d.Type)
}

func newDecoder(report []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(legalXML(report)))
	// The text is UTF-8 by now, whatever its first line declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return decoder
}
