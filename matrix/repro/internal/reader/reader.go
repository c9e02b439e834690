// Package reader finds the facts that a report states. Each format has a small
// reader that makes claims; Read then weighs the claims against each other.
package reader

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// A Key names a kind of fact.
type Key string

// The keys.
const (
	Vendor     Key = "vendor"
	GPU        Key = "gpu"
	Arch       Key = "arch"
	Platform   Key = "platform"
	OS         Key = "os"
	Driver     Key = "driver"
	DriverCUDA Key = "driver_cuda"
	Toolkit    Key = "toolkit"
	Image      Key = "image"
	Runtime    Key = "runtime"
	Backend    Key = "backend"
	Generation Key = "generation"
	Env        Key = "env"
)

// A Claim is one statement of a fact.
type Claim struct {
	Key Key
	// Name is the variable's, if Key is Env.
	Name, Value string
	Line        *paste.Line

	stance paste.Stance
	rank   rank
	// vendor is set if the claim can only be about that vendor's GPU.
	vendor string
}

// A rank says how far a kind of source is trusted.
type rank int

const (
	incidental rank = 10 // a path, or a word in passing output
	said       rank = 20 // a sentence
	packaged   rank = 22 // the tag of an image or a wheel
	filledIn   rank = 25 // a field of a form
	printed    rank = 30 // a tool that reports on the machine
	loaded     rank = 32 // what the failing program itself uses
)

// A sheet collects the claims of one report.
type sheet struct {
	lines  []paste.Line
	claims []Claim
}

// A spot is a place in a report, and the trust that a reader has in it.
type spot struct {
	sheet  *sheet
	line   *paste.Line
	offset int
	rank   rank
}

func (s *sheet) at(line *paste.Line, offset int, r rank) spot { return spot{s, line, offset, r} }

func (s spot) add(c Claim) {
	c.Line, c.rank, c.stance = s.line, s.rank, s.line.StanceAt(s.offset)
	s.sheet.claims = append(s.sheet.claims, c)
}

// A pattern is one kind of line in a tool's output.
type pattern struct {
	// hint is a lower-case text that the line must hold: a cheap first test.
	hint string
	expr func() *regexp.Regexp
	rank rank
	// takes has one function for each group of expr.
	takes []take
}

// A take turns matched text into claims.
type take func(s spot, text string)

// line makes a pattern that is matched against the line in lower case.
func line(r rank, hint, expr string, takes ...take) pattern {
	return pattern{hint, lazy.Regexp(expr), r, takes}
}

func (p *pattern) read(s *sheet, l *paste.Line) {
	if !strings.Contains(l.Lower, p.hint) {
		return
	}
	for _, m := range p.expr().FindAllStringSubmatchIndex(l.Lower, -1) {
		for i, take := range p.takes {
			if start, end := m[2*i+2], m[2*i+3]; start >= 0 {
				take(s.at(l, start, p.rank), l.Lower[start:end])
			}
		}
	}
}

// formats are read line by line.
var formats = [][]pattern{
	nvidiaSMI, nvcc, deviceQuery, kernelModule, containerCLI,
	rocminfo, rocmTools, clinfo, syclLS, oneAPITools,
	collectEnv, cudaJL, amdgpuJL, jax, cupy, tensorflow, llama, nccl,
	vulkan, packages, installers, installPaths, pythonPaths, versionsOf, kernels, windows,
}

// readers need more than a pattern. Each is given the lines from its own on.
var readers = []func(s *sheet, lines []paste.Line){
	readSMIQuery, readAnswer, readColumns, readOSRelease, readDockerfile, readRunCommand, readImageName,
	readAssignments, readEnvironmentBlock, readFields, readGPUs, readSystems, readArchs, readToolkits, readDrivers, readRuntimes,
	readBackends, readGenerations,
}

// onOffer is a line of `ubuntu-drivers`, which lists what could be installed.
var onOffer = lazy.Regexp(`^driver +: \S+ - (?:distro|third-party) `)

// Read returns the facts of the failing environment, one claim for each, and
// the doubtful values. A fact may be among those too.
func Read(lines []paste.Line) (facts, doubtful []Claim) {
	s := &sheet{lines: lines}
	for i := range lines {
		if lines[i].Text == "" || onOffer().MatchString(lines[i].Lower) {
			continue
		}
		for _, format := range formats {
			for j := range format {
				format[j].read(s, &lines[i])
			}
		}
		for _, read := range readers {
			read(s, lines[i:])
		}
		// These come last, or the readers would take the line as explained.
		for j := range wanted {
			wanted[j].read(s, &lines[i])
		}
	}
	claims := slices.Clone(s.claims)
	facts, vendor := s.decide()
	return facts, doubts(claims, facts, vendor, slices.IndexFunc(lines, func(l paste.Line) bool { return l.NearFailure }))
}

// before returns the nearest line above l that is not blank, in lower case.
func (s *sheet) before(l *paste.Line) string {
	for i := l.Number - 2; i >= max(0, l.Number-4); i-- {
		if s.lines[i].Text != "" {
			return s.lines[i].Lower
		}
	}
	return ""
}

// following returns up to n lines after the first, without the blank ones.
func following(lines []paste.Line, n int) []*paste.Line {
	var next []*paste.Line
	for i := 1; i < min(len(lines), 2*n+1) && len(next) < n; i++ {
		if lines[i].Text != "" {
			next = append(next, &lines[i])
		}
	}
	return next
}
