package reader

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

const (
	repository = `[a-z\d][a-z\d._-]*(?::\d+)?(?:/[a-z\d][a-z\d._-]*)*`
	tag        = `:\w[\w.-]{0,127}`
	digest     = `(?:@sha256:[a-f\d]{64})?`
)

var (
	reference = lazy.Regexp(`^` + repository + `(?:` + tag + `)?` + digest + `$`)
	imageID   = lazy.Regexp(`^[a-f\d]{12,64}$|\.(?:sif|png|jpe?g|gif|ya?ml)$|\.(?:py|cpp|cc|cu|go|jl|h|rs|c|cuh|hpp|js|ts):\d+$|^\w+/[\d.]+$`)
	tagged    = []pattern{
		line(fromPackage, "", `(?:^|/)cuda(?:gl)?:`+dotted+`|cuda[-_]?(\d+\.\d+)|[:_-]cu(?:da)?(\d{3})\b|cuda-?(1\d)\b`, cuda, cuda, cudaSuffix, cuda),
		line(fromPackage, "", `rocm[-_:]?`+dotted+`|rocm/(?:dev-[a-z]+-[\d.]+|rocm-terminal):`+dotted, rocm, rocm),
		line(fromPackage, "", `intel/(?:oneapi|deep-learning)[\w-]*:`+dotted, oneAPI),
	}
)

// image takes a reference. Its tag may tell the toolkit, but not the system:
// that is the container's.
func image(s position, text string) {
	text = strings.TrimPrefix(strings.Trim(text, `"',;.()`), "docker://")
	if !reference().MatchString(text) || imageID().MatchString(text) {
		return
	}
	if s.line.StanceAt(s.offset) == paste.SameMachine && strings.Contains(s.line.Lower, "nvidia-smi") {
		return // It was only a trial of the passthrough.
	}
	if !strings.Contains(text, "/") {
		// Most likely built by the reporter, from a base that says more.
		s.rank = min(s.rank, inPassing)
	}
	s.add(Claim{Key: Image, Value: text})
	for _, p := range tagged {
		if m := p.expr().FindStringSubmatch(text); m != nil {
			i := slices.IndexFunc(m[1:], func(group string) bool { return group != "" })
			p.handlers[i](s.collector.at(s.line, s.offset, min(s.rank, fromPackage)), m[i+1])
		}
	}
}

var (
	from = lazy.Regexp(`(?:^|: |\] |with )FROM +(?:--platform=\S+ +)?(\S+)`)
	arg  = lazy.Regexp(`^ARG +(\w+)=["']?([\w./:-]+)`)
)

// readDockerfile reads FROM, with the defaults of the ARG lines above it. The
// last stage is the one that runs.
func readDockerfile(s *collector, lines []paste.Line) {
	const mostArgs = 20
	l := &lines[0]
	m := from().FindStringSubmatchIndex(l.Text)
	if m == nil {
		return
	}
	name := l.Text[m[2]:m[3]]
	for _, above := range s.lines[max(0, l.Number-mostArgs):l.Number] {
		if a := arg().FindStringSubmatch(above.Text); a != nil {
			name = strings.NewReplacer("${"+a[1]+"}", a[2], "$"+a[1], a[2]).Replace(name)
		}
	}
	r := fromTool
	if strings.Contains(l.Lower, " as build") {
		r = fromForm
	}
	if strings.ContainsAny(name, "/:") {
		image(s.at(l, m[2], r), name)
	}
}

var (
	runCommand  = lazy.Regexp(`\b(?:docker|podman|nerdctl|nvidia-docker)(?:\.exe)? +(?:container +)?(?:run|create|pull)(?: |$)`)
	shellWord   = lazy.Regexp(`(?:"[^"]*"|'[^']*'|\$\([^)]*\)|\S)+`)
	leadingFlag = lazy.Regexp(`^--?[a-z]`)
	// switches take no value; any other flag of `docker run` does.
	switches = lazy.Regexp(`^(?:-[ditPq]+|--(?:rm|rmi|detach|interactive|tty|privileged|init|read-only|publish-all|quiet|replace|` +
		`no-healthcheck|oom-kill-disable|sig-proxy|no-hosts|env-host|it))$`)
)

// readRunCommand reads `docker run` as far as its image, across continued lines.
func readRunCommand(s *collector, lines []paste.Line) {
	const longestCommand = 60
	start := runCommand().FindStringIndex(lines[0].Lower)
	if start == nil {
		return
	}
	// In a sentence, the word after the flags may be no image at all.
	mentioned := lines[0].Prose || strings.HasSuffix(lines[0].Text[:start[0]], " '") || strings.HasSuffix(lines[0].Text[:start[0]], ` "`)
	from, flag := start[1], ""
	command := append([]*paste.Line{&lines[0]}, following(lines, longestCommand)...)
	for i, l := range command {
		for _, at := range shellWord().FindAllStringIndex(l.Text[from:], -1) {
			word, here := strings.TrimSuffix(l.Text[from+at[0]:from+at[1]], `\`), s.at(l, from+at[0], fromTool)
			switch {
			case word == "" || word == "...":
			case flag != "":
				flagValue(here, flag, word)
				flag = ""
			case strings.HasPrefix(word, "-"):
				if name, value, joined := strings.Cut(word, "="); joined {
					flagValue(here, name, value)
				} else if !switches().MatchString(word) {
					flag = word
				}
			default:
				if !mentioned || strings.ContainsAny(strings.TrimRight(word, ":"), "/:") {
					image(here, word)
				}
				return
			}
		}
		// Web forms and Unraid show a flag to a line, with no backslashes.
		flagFollows := i+1 < len(command) && leadingFlag().MatchString(command[i+1].Text)
		if from = 0; !strings.HasSuffix(l.Text, `\`) && !flagFollows {
			return
		}
	}
}

func flagValue(s position, flag, word string) {
	if name, value, ok := strings.Cut(strings.NewReplacer(`"`, "", "'", "").Replace(word), "="); ok && (flag == "-e" || flag == "--env") {
		variable(s, name, value)
	}
}

var (
	imageLabel = lazy.Regexp(`^(?:(?:docker|container|base|podman|ngc|pytorch|tensorflow|cuda|rocm) ?)*(?:image|container)(?: (?:name|tag|used))?$`)
	knownImage = lazy.Regexp(`(?:docker://|^|[ ("'])((?:(?:nvcr\.io|ghcr\.io|docker\.io|quay\.io|gcr\.io|rocm)/` + repository + `(?:` + tag + `)?|` +
		`[a-z][a-z\d._-]*/` + repository + tag + `)` + digest + `)(?:$|[ ,;)"'.:])`)
	placed      = lazy.Regexp(`\b(?:in|inside|from|on|using) \S+/\S+:\S*[a-z]`)
	aboutImages = lazy.Regexp(`image|container|docker|podman|apptainer|singularity|\b(?:nvidia|rocm|pytorch|intel|tensorflow|ollama|vllm)/|\.io/`)
)

// readImageName reads compose and Kubernetes files, forms, and references in prose.
func readImageName(s *collector, lines []paste.Line) {
	l := &lines[0]
	if s.claimed(l, Image) && !l.Prose {
		return
	}
	if imageLabel().MatchString(l.Label) || l.Label == "docker" && knownImage().MatchString(l.Text[l.Value:]) {
		if name, _, _ := strings.Cut(l.Text[l.Value:], " "); strings.ContainsAny(name, "/:") {
			image(s.at(l, l.Value, fromTool), name)
			return
		}
	}
	r := rankOf(l, false)
	if !aboutImages().MatchString(l.Lower) && !placed().MatchString(l.Lower) || r == inPassing && !strings.Contains(l.Lower, "docker://") && !strings.Contains(l.Label, "image") {
		return
	}
	for _, m := range knownImage().FindAllStringSubmatchIndex(l.Text, -1) {
		image(s.at(l, m[2], fromSentence), l.Text[m[2]:m[3]])
	}
}
