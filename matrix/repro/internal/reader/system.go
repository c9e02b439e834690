package reader

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// kernels reads uname, and the platform strings of Python and Julia.
var kernels = []pattern{
	line(fromTool, "microsoft", `(-microsoft-standard|\d-microsoft\b)`, platform(wsl)),
	line(fromTool, "linux", `(?:^|[ :'"=(])(linux(?: \S+ | version |-)\d\.\d+\.\d|system='linux')`, platform(linux)),
	line(fromTool, ".", `\b(\d\.\d+\.\d+-[\w.-]*(?:generic|amd64|x86_64|arch\d|aws|azure|gcp|tegra|pve))`, platform(linux)),
	line(inPassing, "-arch", `\d\.\d+\.\d+-(arch)\d-\d`, system),
	line(fromForm, "kernel", `\b(kernel\b[a-z ]{0,9}:? *v?[3-7]\.\d+)`, platform(linux)),
}

// windows reads `wsl --version`, `ver`, and what only Windows or WSL has.
var windows = []pattern{
	line(fromTool, "wsl", `^(wsl[ -]?(?:version|版本)) *: *\d`, platform(wsl)),
	line(inPassing, "wsl", `(/usr/lib/wsl|\.wslconfig|\\\\wsl)`, platform(wsl)),
	line(inPassing, "/dev/dxg", `(/dev/dxg)`, platform(wsl)),
	line(inPassing, "windows-1", `\b(windows-1[01]-10\.0)`, platform(nativeWindows)),
	line(inPassing, "", `(\[winerror \d|\[msc v\.\d|-w64-mingw32|win_amd64|exception_access_violation|(?:^| )\.\\[\w-]+\.exe\b)`, platform(nativeWindows)),
	line(inPassing, `:\`, `(?:^|[ "'(])([c-h]:\\\w)`, platform(nativeWindows)),
}

var (
	releaseName    = lazy.Regexp(`^(?:name="?|id="?|distrib_id=|distributor id: *|(?:os|distro|distribution)(?: name)?: *)([a-z][^"\d]*)"?$`)
	releaseVersion = lazy.Regexp(`^(?:version(?:_id)?="?|distrib_release=|release: *|os version: *)` + number)
)

// readOSRelease joins the name and the version that os-release, lsb_release and
// some forms give on separate lines.
func readOSRelease(s *collector, lines []paste.Line) {
	name := releaseName().FindStringSubmatch(lines[0].Lower)
	if name == nil {
		return
	}
	for _, l := range following(lines, 3) {
		if version := releaseVersion().FindStringSubmatch(l.Lower); version != nil {
			for _, m := range names.Systems(name[1] + " " + version[1]) {
				system(s.at(&lines[0], 0, fromTool), m.Name)
			}
			return
		}
	}
}

var (
	systemLabel = lazy.Regexp(`\b(?:os|operating systems?|distro|distribution|platform|system|host|description|pretty_name)\b|操作系统|系统`)
	// The system of a container says nothing of its host.
	containerLabel = lazy.Regexp(`^(?:docker |base )?(?:container|image)(?: os| distro| distribution| system)?$`)
	containerIs    = lazy.Regexp(`\b(?:container|image) (?:is|runs|has|uses|with|running) \w?$`)
	isContainer    = lazy.Regexp(`^\S+(?: [\d.]+)?(?:[ -]based| base| docker)? (?:container|image)\b`)
	wslWord        = lazy.Regexp(`(?i)\bwsl ?[12g]?\b|windows subsystem for linux`)
	linuxWord      = lazy.Regexp(`(?i)(?:^|[ (:])linux(?:$|[ ,.;:)])`)
	saysNo         = lazy.Regexp(`^(?:no|false|n/a|none|not)\b`)
)

// readSystems finds operating systems and platforms by name, wherever they stand.
func readSystems(s *collector, lines []paste.Line) {
	l := &lines[0]
	// The container toolkit logs that it looks "to see if" it is under WSL.
	if containerLabel().MatchString(l.Label) || !l.Prose && s.claimed(l, Image) || strings.Contains(l.Lower, "to see if we") {
		return
	}
	r := rankOf(l, systemLabel().MatchString(l.Label))
	for _, m := range names.Systems(l.Words) {
		at := s.at(l, m.Offset, r)
		if containerIs().MatchString(l.Lower[:m.Offset]) || isContainer().MatchString(l.Lower[m.Offset:]) {
			at.rank = inPassing
		}
		system(at, m.Name)
	}
	if at := linuxWord().FindStringIndex(l.Words); at != nil && r > inPassing {
		platform(linux)(s.at(l, at[0]+1, r), "")
	}
	if !strings.Contains(l.Lower, "wsl") && !strings.Contains(l.Lower, "subsystem") || isQuestion(lines) {
		return
	}
	for _, at := range wslWord().FindAllStringIndex(l.Words, -1) {
		if !strings.HasSuffix(l.Lower[:at[0]], "non-") {
			platform(wsl)(s.at(l, at[0], r), "")
		}
	}
}

// isQuestion reports whether a form names something only to be told "no".
func isQuestion(lines []paste.Line) bool {
	l := &lines[0]
	if l.Value > 0 {
		return saysNo().MatchString(l.Lower[l.Value:]) && !strings.Contains(l.Lower[l.Value:], "wsl") && strings.Count(l.Lower[l.Value:], " ") < 2
	}
	if _, answer, ok := strings.Cut(l.Lower, "? "); ok {
		return saysNo().MatchString(answer)
	}
	next := following(lines, 1)
	return len(next) > 0 && next[0].Label != "" && next[0].Value == 0 && saysNo().MatchString(next[0].Lower)
}

// rankOf gives the trust in a name that stands anywhere on a line.
func rankOf(l *paste.Line, inItsField bool) rank {
	switch {
	case inItsField && (!l.Prose || len(l.Text) < 80):
		return fromForm
	case l.Prose || l.Value == 0 && len(l.Text) < 60 && !strings.ContainsAny(l.Text, "|$=[_#"):
		return fromSentence
	default:
		return inPassing
	}
}
