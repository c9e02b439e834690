package reader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// decide keeps the best claim for each fact.
func (s *collector) decide() (facts []Claim, vendorName string) {
	s.keepSharedGPU()
	s.drop(Claim.isOfAnotherRun)
	vendor := s.vendor()
	s.drop(func(c Claim) bool { return c.isOfAnotherVendor(vendor.Value) })
	platform := s.platform()
	s.drop(func(c Claim) bool {
		return c.Key == OS && names.IsWindows(c.Value) != (platform.Value == nativeWindows)
	})
	gpu, variables := s.best(GPU), s.variables()
	s.dropOverridden(gpu.Value, variables)
	ceiling := s.best(DriverCUDA)
	s.demoteDriverMaximum(ceiling.Value)
	facts = []Claim{
		vendor, gpu, s.best(Arch), s.best(Generation), platform, s.best(OS), s.best(Driver), ceiling,
		s.best(Toolkit), s.best(Backend), s.best(Image), s.best(Runtime),
	}
	return append(slices.DeleteFunc(facts, func(c Claim) bool { return c.Line == nil }), variables...), vendor.Value
}

func (c Claim) isOfAnotherRun() bool {
	switch c.stance {
	case paste.SameMachine:
		return c.Key == Env || c.Key == Backend || (c.Key == Driver || c.Key == Toolkit) && strings.Contains(c.Line.Lower, " until ")
	case paste.OtherSoftware:
		return c.Key != GPU && c.Key != Arch
	default:
		return c.stance >= paste.Working
	}
}

// keepSharedGPU keeps the card of "my 4090 works with driver 535 but not with 545",
// where only the software differs.
func (s *collector) keepSharedGPU() {
	contrasted := map[*paste.Line]bool{}
	for _, c := range s.claims {
		if c.stance == paste.Failing && slices.Contains([]Key{Driver, Toolkit, Image, Env}, c.Key) {
			contrasted[c.Line] = true
		}
	}
	for i, c := range s.claims {
		if c.Key == GPU && c.stance == paste.Working && contrasted[c.Line] {
			s.claims[i].stance = paste.SameMachine
		}
	}
}

func (s *collector) drop(unwanted func(Claim) bool) { s.claims = slices.DeleteFunc(s.claims, unwanted) }

func (c Claim) score() int {
	score := int(c.rank)
	switch c.stance {
	case paste.Failing:
		score += 12
	case paste.SameMachine, paste.OtherSoftware:
		score -= 25
	}
	if c.Line.NearFailure {
		score++
	}
	if names.Integrated(c.Value) {
		score -= 11
	}
	return score
}

// best returns the claim with the highest score, the earliest of equals, in
// the most exact form that the report gives it. Its Line is nil if there is none.
func (s *collector) best(key Key) Claim { return s.bestOf(func(c Claim) bool { return c.Key == key }) }

func (s *collector) bestOf(wanted func(Claim) bool) (best Claim) {
	var claims []Claim
	for _, c := range s.claims {
		if wanted(c) {
			claims = append(claims, c)
			if best.Line == nil || c.score() > best.score() {
				best = c
			}
		}
	}
	for _, c := range claims {
		if c.refines(best) {
			best = c
		}
	}
	return best
}

// refines reports whether c says what other does, and more: "ubuntu 22.04"
// refines "ubuntu", and "a100-sxm4-40gb" refines "a100".
func (c Claim) refines(other Claim) bool {
	if c.Key == GPU {
		split := func(name string) []string { return strings.Fields(strings.ReplaceAll(name, "-", " ")) }
		long, short := split(c.Value), split(other.Value)
		return other.rank < fromTool && (len(long) > len(short) || c.rank >= fromTool) &&
			!slices.ContainsFunc(short, func(word string) bool { return !slices.Contains(long, word) })
	}
	rest, ok := strings.CutPrefix(c.Value, other.Value)
	return ok && rest != "" && strings.ContainsRune(" .:", rune(rest[0])) && c.Key != Env
}

// platform prefers WSL, because a report from WSL mentions both Linux and Windows.
// It ignores Windows in a report about a container, which may run under WSL or Hyper-V.
func (s *collector) platform() Claim {
	if c := s.bestOf(func(c Claim) bool { return c.Key == Platform && c.Value == wsl && c.stance != paste.SameMachine }); c.Line != nil {
		return c
	}
	if s.best(Image).Line != nil || slices.ContainsFunc(s.lines, func(l paste.Line) bool { return strings.Contains(l.Lower, "docker") }) {
		s.drop(func(c Claim) bool { return c.Key == Platform && c.Value == nativeWindows })
	}
	return s.best(Platform)
}

func (s *collector) variables() []Claim {
	var variables []Claim
	index := map[string]int{}
	for _, c := range s.claims {
		if c.Key != Env {
			continue
		}
		if i, seen := index[c.Name]; !seen {
			index[c.Name] = len(variables)
			variables = append(variables, c)
		} else if c.score() > variables[i].score() {
			variables[i] = c
		}
	}
	return variables
}

// dropOverridden forgets an architecture that tools print only because
// HSA_OVERRIDE_GFX_VERSION told them to. Where the model is known, any but its
// own is either that or another GPU's.
func (s *collector) dropOverridden(gpu string, variables []Claim) {
	if own := names.GFX(gpu); own != "" {
		s.drop(func(c Claim) bool { return c.Key == Arch && c.Value != own })
		return
	}
	for _, v := range variables {
		var major, minor, step int
		if _, err := fmt.Sscanf(v.Value, "%d.%d.%d", &major, &minor, &step); err != nil || v.Name != "HSA_OVERRIDE_GFX_VERSION" {
			continue
		}
		arch := fmt.Sprintf("gfx%d%x%x", major, minor, step)
		s.drop(func(c Claim) bool { return c.Key == Arch && c.Value == arch })
	}
}

// demoteDriverMaximum prefers any other version to the driver's maximum, which people
// copy from nvidia-smi and call their CUDA.
func (s *collector) demoteDriverMaximum(ceiling string) {
	for i, c := range s.claims {
		if c.Key == Toolkit && c.Value == "cuda "+ceiling && (c.rank == fromSentence || c.rank == fromForm) {
			s.claims[i].rank, s.claims[i].stance = inPassing+1, paste.Neutral
		}
	}
}
