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

// A rank says how far a kind of source is trusted. Of two claims for one fact,
// the one with the higher rank wins, unless its stance speaks against it.
type rank int

const (
	inPassing    rank = 10 // a path, or a word in passing output
	fromSentence rank = 20 // a sentence
	fromPackage  rank = 22 // the tag of an image or a wheel
	fromForm     rank = 25 // a field of a form
	fromTool     rank = 30 // a tool that reports on the machine
	fromProgram  rank = 32 // what the failing program itself uses
)

// A collector gathers the claims of one report.
type collector struct {
	lines  []paste.Line
	claims []Claim
}

// A position is a place in a report, with the rank that a claim made there gets.
type position struct {
	collector *collector
	line      *paste.Line
	offset    int
	rank      rank
}

func (s *collector) at(line *paste.Line, offset int, r rank) position {
	return position{s, line, offset, r}
}

func (s position) add(c Claim) {
	c.Line, c.rank, c.stance = s.line, s.rank, s.line.StanceAt(s.offset)
	s.collector.claims = append(s.collector.claims, c)
}

// A pattern is one kind of line in a tool's output.
type pattern struct {
	// hint is a lower-case text that the line must hold: a cheap first test.
	hint string
	expr func() *regexp.Regexp
	rank rank
	// handlers has one function for each group of expr.
	handlers []handler
}

// A handler turns matched text into claims.
type handler func(s position, text string)

// line makes a pattern that is matched against the line in lower case.
func line(r rank, hint, expr string, handlers ...handler) pattern {
	return pattern{hint, lazy.Regexp(expr), r, handlers}
}

func (p *pattern) read(s *collector, l *paste.Line) {
	if !strings.Contains(l.Lower, p.hint) {
		return
	}
	for _, m := range p.expr().FindAllStringSubmatchIndex(l.Lower, -1) {
		for i, handler := range p.handlers {
			if start, end := m[2*i+2], m[2*i+3]; start >= 0 {
				handler(s.at(l, start, p.rank), l.Lower[start:end])
			}
		}
	}
}

// formats holds the patterns of each tool, which are tried on every line.
var formats = [][]pattern{
	nvidiaSMI, nvcc, deviceQuery, kernelModule, containerCLI,
	rocminfo, rocmTools, clinfo, syclLS, oneAPITools,
	collectEnv, cudaJL, amdgpuJL, jax, cupy, tensorflow, llama, nccl,
	vulkan, packages, installers, installPaths, pythonPaths, versionsOf, kernels, windows,
}

// readers holds the functions for what one pattern cannot read. Each is called
// once for every line, with that line and all that follow it.
var readers = []func(s *collector, lines []paste.Line){
	readSMIQuery, readAnswer, readColumns, readOSRelease, readDockerfile, readRunCommand, readImageName,
	readAssignments, readEnvironmentBlock, readFields, readGPUs, readSystems, readArchs, readToolkits, readDrivers, readRuntimes,
	readBackends, readGenerations,
}

// installableDriver is a line of `ubuntu-drivers`, which lists what could be installed.
var installableDriver = lazy.Regexp(`^driver +: \S+ - (?:distro|third-party) `)

// Read returns the facts of the failing environment, one claim for each, and
// the doubtful values. A fact may be among those too.
func Read(lines []paste.Line) (facts, doubtful []Claim) {
	s := &collector{lines: lines}
	for i := range lines {
		if lines[i].Text == "" || installableDriver().MatchString(lines[i].Lower) {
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
func (s *collector) before(l *paste.Line) string {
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
