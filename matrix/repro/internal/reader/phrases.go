package reader

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// These readers find names and versions by how people write them, on any line
// that no tool's reader has explained.

// words returns the line's statements in lower case, at the offsets of its text.
func words(l *paste.Line) string {
	masked := []byte(l.Lower)
	for i := range masked {
		if l.Words[i] == ' ' {
			masked[i] = ' '
		}
	}
	return string(masked)
}

func readGPUs(s *collector, lines []paste.Line) {
	l := &lines[0]
	if s.claimed(l, GPU) {
		return
	}
	field, text := isGPUField(l), words(l)
	r := rankOf(l, field)
	for _, m := range names.GPUs(text) {
		if !m.Loose || r > inPassing {
			s.at(l, m.Offset, r).add(Claim{Key: GPU, Value: m.Name, vendor: m.Vendor})
		}
	}
	if vendor := names.Vendor(text[l.Value:]); field && r == fromForm && vendor != "" {
		s.at(l, l.Value, r).add(Claim{Key: Vendor, Value: vendor})
	}
}

func readGenerations(s *collector, lines []paste.Line) {
	l := &lines[0]
	if r := rankOf(l, isGPUField(l)); r > inPassing {
		for _, m := range names.Generations(words(l)) {
			s.at(l, m.Offset, r).add(Claim{Key: Generation, Value: m.Name, vendor: m.Vendor})
		}
	}
}

var (
	archName = lazy.Regexp(`(?:^|[^a-z\d_])(?:` + gfx + `|sm[_ -]?(\d{2,3})a?\b|(?:(?:compute[ _]?cap(?:ability)?|cuda capability)(?: is| of)?[ :=(]*|\bcc[ :=]{0,3})(\d\d?(?:\.|, )\d|\d{2,3})\b|` +
		`(\d\d?\.\d) compute capability(?:$|[^ :=]| [a-z]))`)
	listedAfter  = lazy.Regexp(`(?:gfx|sm_)\w+,?(?: and| or)? $`)
	listedBefore = lazy.Regexp(`^,?(?: and| or)? (?:gfx|sm_)`)
	// A build's targets and a library's list of them are not the hardware's.
	archList = lazy.Regexp(`support(?:s|ed (?:types|arch|gpu|target|list))|available(?:$|[^ ]| [^f])|_targets?\b|offload-arch|-arch[= ]|arch_list|architectures|gencode|` +
		`(?:built|compiled|build|compile|building|compiling)(?: \w+)? for|overrid\w+ (?:\w+ )?(?:to|as)|minimum|--list|` +
		`\.target|up to|(?:ships?|has|contains?|includes?) (?:only )?(?:code|kernels|binaries)|(?:pos(?:es?|ing)|pretend\w*|spoof\w*|masquerad\w+) `)
)

func readArchs(s *collector, lines []paste.Line) {
	l := &lines[0]
	if s.claimed(l, Arch) || strings.HasPrefix(l.Lower, "sm_") && !l.Prose {
		return
	}
	text := words(l)
	found := archName().FindAllStringSubmatchIndex(text, -1)
	if len(found) > 2 && !l.Prose {
		return
	}
	r := max(rankOf(l, isGPUField(l)), fromSentence)
	for _, m := range found {
		lead := text[:m[0]+1]
		if len(found) > 2 && (listedAfter().MatchString(lead) || listedBefore().MatchString(text[m[1]:])) {
			continue
		}
		if archList().MatchString(lead[strings.LastIndexAny(lead, ";,")+1:]) {
			return
		}
		for i, handler := range []handler{gfxArch, capability, capability, capability} {
			// llama.cpp makes up a compute capability for AMD's cards; the vendor sorts that out.
			if start := m[2*i+2]; start >= 0 {
				handler(s.at(l, start, r), text[start:m[2*i+3]])
			}
		}
	}
}

const filler = `(?:[ _-]?(?:toolkit|sdk|runtime|base ?(?:tool)?kit|version|release|is|was|from|to|at|says|reports|shows))*[ :=(_-]*v?`

var (
	toolkitName = lazy.Regexp(`\b(cuda|nvcc|rocm|hip|oneapi|dpc\+\+|icpx)` + filler + `(\d+(?:\.\d+)*)\b`)
	// laterVersion is a bare number that refers to the last thing named.
	laterVersion = lazy.Regexp(`(?:\b(?:to|with|on|in|under|but|not|and|or|while|whereas|since)|[,;.]|->) v?(\d+\.\d+(?:\.\d+)?)\b`)
	// ceiling comes before the newest CUDA that a driver supports.
	ceiling = lazy.Regexp(`\bsmi(?: output| header)?:? \(?$|driver(?:'s)?(?:,? [\w.()]+){0,2},? (?:which )?(?:only )?(?:supports?|reports?|offers?|allows?|shows?|goes|stops|tops out|max\w*)(?: \w+){0,2} $|` +
		`driver(?: version)?:? [\d.]+ \((?:supports |up to |max\w* )*$`)
	// fromSMI and bySMI give nvidia-smi as the source of a number, before and after it.
	fromSMI           = lazy.Regexp(`\bsmi(?: \w+){0,3} (?:shows?|claims?|displays?|says?|reports?|prints?|lists?|gives?)(?: (?:an?|the|driver|version|with|and|[\d.]+),?)* $|\bmax(?:imum)?(?: supported)? $`)
	bySMI             = lazy.Regexp(`^,? \(?(?:(?:according to|from|per|in|as (?:shown|reported) (?:by|in)) nvidia-smi|nvidia-smi\)|(?:driver )?max)`)
	statesRequirement = lazy.Regexp(`requir|needs?\b|minimum|unsatisfied|only supports?|please|>=|\bcuda \d+ ?[|:]|found \d|\d+ cuda|cuda ?\d+ buffer`)
)

func readToolkits(s *collector, lines []paste.Line) {
	l := &lines[0]
	if s.claimed(l, DriverCUDA) || s.claimed(l, Toolkit) && !l.Prose {
		return
	}
	text := words(l)
	found := toolkitName().FindAllStringSubmatchIndex(text, -1)
	if len(found) == 0 || !l.Prose && statesRequirement().MatchString(text) {
		return
	}
	r := rankOf(l, false)
	for i, m := range found {
		name, number := text[m[2]:m[3]], text[m[4]:m[5]]
		handler := map[string]handler{"cuda": cuda, "nvcc": cuda, "rocm": rocm, "hip": rocm}[name]
		if handler == nil {
			handler = oneAPI
		}
		switch {
		case !strings.Contains(number, ".") && (!l.Prose || text[m[4]-1] != ' ' || len(number) > 2 && !strings.HasPrefix(number, "20")):
			// "cuda:0" and "ROCm0" are devices.
		case name == "cuda" && (ceiling().MatchString(text[:m[0]]) || fromSMI().MatchString(text[:m[0]]) || bySMI().MatchString(text[m[1]:])):
			s.addDriverMaximum(l, number)
		default:
			handler(s.at(l, m[4], r), number)
			end := len(text)
			if i+1 < len(found) {
				end = found[i+1][0]
			}
			for _, later := range laterVersions(l, m[1], end, number) {
				handler(s.at(l, later[0], r-1), text[later[0]:later[1]])
			}
		}
	}
}

// addDriverMaximum records a driver's CUDA maximum, which holds although "supports" reads
// like a requirement.
func (s *collector) addDriverMaximum(l *paste.Line, number string) {
	if v := cudaVersion(number); strings.Contains(v, ".") {
		s.claims = append(s.claims, Claim{Key: DriverCUDA, Value: v, Line: l, rank: fromSentence, vendor: names.NVIDIA})
	}
}

// laterVersions returns the spans, between two offsets of a sentence, of the
// bare numbers that can be other releases of what was just named with a version.
func laterVersions(l *paste.Line, from, to int, version string) (spans [][2]int) {
	if !l.Prose {
		return nil
	}
	text := words(l)
	for _, m := range laterVersion().FindAllStringSubmatchIndex(text[from:to], -1) {
		start, end := from+m[2], from+m[3]
		if apart := majorOf(version) - majorOf(text[start:end]); -1 <= apart && apart <= 1 {
			spans = append(spans, [2]int{start, end})
		}
	}
	return spans
}

var (
	namedDriver = lazy.Regexp(`(?:\b(?:drivers?|adrenalin)|驱动(?:版本)?)(?:[ _-]?(?:version|release|branch|is|are|was|from|to|at|update|upgrade))*[ :=(_-]*[vr]?` + number + `\b`)
	// driverNumber is a branch of NVIDIA's, or a full version of one.
	driverNumber = lazy.Regexp(`(?:^|[ (]|nvidia-)r?([3-6]\d[05]|[3-6]\d\d\.\d{2,3}(?:\.\d{1,2})?)(?:$|[ ,;:)]|\.(?: |$)|-open|-server|\.xx?)`)
	// intelNumber is a release of Intel's compute runtime, or of its driver for Windows.
	intelNumber = lazy.Regexp(`(?:^|[ (_])(2\d\.\d\d\.\d{5}(?:\.\d+)?|(?:3\d\.0\.)?101\.\d{4})\b`)
	updatedTo   = lazy.Regexp(`\b(?:up(?:dat|grad)\w+|(?:going|moving) from [3-6]\d\d\.\d\d) to $`)
	notDriver   = lazy.Regexp(`(?:error|code|status|rx|gtx|hd|graphics|line|#) $`)
	unit        = lazy.Regexp(`^ ?(?:[mg]i?b|w\b|ms|mhz|steps|seconds|iterations)`)
)

func readDrivers(s *collector, lines []paste.Line) {
	l := &lines[0]
	if s.claimed(l, Driver) && !l.Prose {
		return
	}
	text, r := words(l), rankOf(l, isGPUField(l))
	if !l.Prose && statesRequirement().MatchString(text) && !strings.Contains(text, "driver version: ") {
		return
	}
	for _, m := range namedDriver().FindAllStringSubmatchIndex(text, -1) {
		if !strings.HasSuffix(text[:m[0]], "cuda ") || nvidiaDriverForm().MatchString(text[m[2]:m[3]]) {
			anyDriver(s.at(l, m[2], max(r, fromSentence)), text[m[2]:m[3]])
		}
	}
	aboutDrivers := strings.Contains(text, "driver") || strings.Contains(s.before(l), "driver")
	for _, m := range intelNumber().FindAllStringSubmatchIndex(text, -1) {
		if aboutDrivers || strings.Count(text[m[2]:m[3]], ".") > 1 && r > inPassing {
			intelDriver(s.at(l, m[2], fromSentence-1), text[m[2]:m[3]])
		}
	}
	if r == inPassing {
		return
	}
	for _, m := range driverNumber().FindAllStringSubmatchIndex(text, -1) {
		number := text[m[2]:m[3]]
		suggestive := strings.Contains(text, "nvidia") || l.Prose && updatedTo().MatchString(text[:m[2]])
		if (aboutDrivers || strings.Count(number, ".") == 2 || strings.Contains(number, ".") && suggestive) &&
			!notDriver().MatchString(text[:m[2]]) && !unit().MatchString(text[m[3]:]) && !strings.HasSuffix(number, "00") {
			nvidiaDriver(s.at(l, m[2], fromSentence-1), number)
		}
	}
}

// versionsOf reads a version that comes before its toolkit's name.
var versionsOf = []pattern{
	line(fromSentence, " of ", dotted+` of (?:the )?cuda\b|`+dotted+` of rocm\b|`+dotted+` of oneapi\b`, cuda, rocm, oneAPI),
}
