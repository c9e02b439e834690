package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// A Tone is the colour of a mark. No meaning rests on it alone.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Warning Tone = "warning"
	Known   Tone = "known"
	Aided   Tone = "aided"
	Quiet   Tone = "quiet"
)

// A Mark stands for one kind of result.
type Mark struct {
	Symbol string
	Name   string
	Tone   Tone
	// rank is higher for a mark that should be seen first.
	rank int
}

var symbols = map[results.Status]string{
	results.Pass: "✓", results.Fail: "✗", results.Crash: "↯", results.Timeout: "T", results.OOM: "M",
	results.Flaky: "~", results.Unsupported: "○", results.NotRun: "·",
}

// MarkOf returns the mark for a check.
func MarkOf(check *results.Check) Mark {
	mark := Mark{Symbol: symbols[check.Status], Name: string(check.Status), rank: check.Severity()}
	switch {
	case check.Status == results.Pass && check.Expected:
		mark.Tone, mark.rank = Good, 2 // Ahead of unsupported: "✓7 ○1".
	case check.Status == results.Pass:
		mark.Symbol, mark.Name, mark.Tone = "↑", "now passes", Bad
	case check.Status.Failed() && check.Expected:
		mark.Symbol, mark.Name, mark.Tone = "("+mark.Symbol+")", "known "+mark.Name, Known
	case check.Status.Failed():
		mark.Tone = Bad
	case check.Status == results.Unsupported:
		mark.Tone, mark.rank = Quiet, 1
	case check.Status == results.NotRun:
		mark.Name, mark.Tone = "not run", Quiet
	default:
		mark.Symbol, mark.Name, mark.Tone = "!", string(results.Error), Warning
	}
	return mark
}

// A Share is a number of checks with one mark.
type Share struct {
	Mark
	N int
}

// String gives "3 crash".
func (s Share) String() string { return strconv.Itoa(s.N) + " " + s.Name }

// A Tally counts checks by their marks, the worst first.
type Tally []Share

// Add counts one check.
func (t *Tally) Add(check *results.Check) {
	mark := MarkOf(check)
	at, found := slices.BinarySearchFunc(*t, mark, func(s Share, m Mark) int { return cmp.Compare(m.rank, s.rank) })
	if !found {
		*t = slices.Insert(*t, at, Share{Mark: mark})
	}
	(*t)[at].N++
}

// An Entry is one cell's checks of one probe group.
type Entry struct {
	tally  Tally
	suites suiteTally
	// narrowed means that the group has further checks, which were not selected.
	narrowed bool
}

// A Chip is a short text in a tone.
type Chip struct {
	Text string
	Tone Tone
}

// Chips gives a lone symbol if all of the group's checks agree, and otherwise
// each symbol with its count, so that only a whole pass looks like one.
func (e Entry) Chips() []Chip {
	chips := make([]Chip, len(e.tally))
	for i, share := range e.tally {
		if chips[i] = (Chip{share.Symbol, share.Tone}); len(e.tally) > 1 || e.narrowed {
			chips[i].Text += strconv.Itoa(share.N)
		}
	}
	return append(chips, e.suites.chips()...)
}

// Text joins the painted chips.
func (e Entry) Text(paint func(Tone, string) string) string {
	var parts []string
	for _, chip := range e.Chips() {
		parts = append(parts, paint(chip.Tone, chip.Text))
	}
	return strings.Join(parts, " ")
}

// Group returns the column that a probe belongs to: "copy" for "copy/peer".
func Group(probe string) string {
	if group, _, _ := strings.Cut(probe, "/"); group != "" {
		return group
	}
	return probe
}
