// Package judge says what speaks against some binaries on a GPU, a driver and a
// system. It says "cannot" only where the files prove it, and never says that
// they work.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Verdict is the answer for one target.
type Verdict string

// The verdicts.
const (
	// Clear means that nothing was found against the files.
	Clear Verdict = "clear"
	// JIT means that the driver has to compile their portable code.
	JIT Verdict = "jit"
	// Unknown means that they compile at run time, or that the tables or the
	// readers lack something.
	Unknown Verdict = "unknown"
	// Partial means that only some of their kernels have code for the GPU.
	Partial Verdict = "partial"
	// Cannot means that they will not load, or have no code to run.
	Cannot Verdict = "cannot"
)

// severity is negative for a finding that says nothing.
func (v Verdict) severity() int {
	return slices.Index([]Verdict{Clear, JIT, Unknown, Partial, Cannot}, v)
}

// A Finding is a verdict with its grounds.
type Finding struct {
	Verdict Verdict
	// File names the binary that the reason speaks of, if it speaks of one.
	File           string
	Reason, Remedy string
	// Driver is the oldest branch of NVIDIA's driver, and ROCm the oldest ROCm,
	// with which the verdict is as good as it gets. Either may be unset.
	Driver int
	ROCm   string
	// Served counts the modules that have code for the GPU.
	Served int
	// Notes are worth knowing, but decide nothing.
	Notes []string
}

func found(verdict Verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Reason: fmt.Sprintf(format, args...)}
}

func (f Finding) withRemedy(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// softened turns Cannot into Unknown, and says why it is in doubt.
func (f Finding) softened(doubt string) Finding {
	if f.Verdict == Cannot {
		f.Verdict, f.Reason = Unknown, f.Reason+", but "+doubt
	}
	return f
}

// Text returns the file, the reason and the remedy on one line.
func (f Finding) Text() string {
	return join(": ", f.File, join("; ", f.Reason, f.Remedy))
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// compare puts the better finding first. Of two with one verdict, that which
// needs the older driver is the better.
func compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Verdict.severity(), b.Verdict.severity()), cmp.Compare(a.Driver, b.Driver))
}

// worst returns the finding for things that must all hold.
func worst(findings ...Finding) Finding {
	if len(findings) == 0 {
		return Finding{}
	}
	result := slices.MaxFunc(findings, compare)
	result.Served, result.Notes = 0, nil
	for _, f := range findings {
		result.Driver, result.ROCm = max(result.Driver, f.Driver), newer(result.ROCm, f.ROCm)
		result.Served += f.Served
		for _, note := range f.Notes {
			if !slices.Contains(result.Notes, note) {
				result.Notes = append(result.Notes, note)
			}
		}
	}
	return result
}

// LosesTo reports whether an older release reached a target that this finding's
// release does not. A new kernel for other GPUs loses nothing.
func (f Finding) LosesTo(old Finding) bool {
	switch {
	case old.Verdict == Cannot, old.Verdict == Unknown:
		return false
	case f.Verdict == Partial:
		return old.Verdict != Partial && f.Served < old.Served
	default:
		return f.Verdict == Cannot || f.Verdict == Unknown
	}
}
