package matrix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

// A setting is a name that means something to gpumatrix, at the top level or as
// an axis.
type setting struct {
	name, help string
	// fallback is the default, if there is one.
	fallback string
	// choices lists the values, for a setting that has few.
	choices []string
	// store checks a value and puts it in its field.
	store func(*Settings, string) error
	// show gives the field as text, or "" if it is not set.
	show func(*Settings) string
}

var settings = []setting{
	field("image", HostImage, "An image reference, a recipe under images, or host for the machine itself.",
		func(s *Settings) *string { return &s.Image }, parseImage, verbatim),
	oneOf("backend", BackendAuto, "The GPU interface to test; none runs only your own probes.",
		func(s *Settings) *Backend { return &s.Backend },
		BackendCUDA, BackendHIP, BackendOpenCL, BackendLevelZero, BackendSYCL, BackendAuto, BackendNone),
	oneOf("device", GPU, "The kind of device; cpu is a CPU runtime such as PoCL.",
		func(s *Settings) *Device { return &s.Device }, GPU, CPU),
	field("toolkit", "", "The CUDA, ROCm or oneAPI version that the image must hold.",
		func(s *Settings) *string { return &s.Toolkit }, parseToolkit, verbatim),
	field("driver", "", `The driver that the host must have: a prefix such as 535, or a range such as ">=550".`,
		func(s *Settings) *string { return &s.Driver }, parseDriver, verbatim),
	oneOf("platform", "", "What the host must be.",
		func(s *Settings) *Platform { return &s.Platform }, Linux, WSL),
	field("gpu", "", "A glob on the GPU's model or architecture.",
		func(s *Settings) *string { return &s.GPU }, parseGlob, verbatim),
	field("host", "", "A name under hosts.",
		func(s *Settings) *string { return &s.Host }, parseHostName, verbatim),
	oneOf("passthrough", PassthroughAuto, "How the GPU gets into the container.",
		func(s *Settings) *Passthrough { return &s.Passthrough },
		PassthroughAuto, PassthroughHook, PassthroughCDI, PassthroughRuntime, PassthroughNone),
	field("memory", "", "The container's memory limit, such as 512M.",
		func(s *Settings) *int64 { return &s.Memory }, parseMemory, showSize),
	field("shm", "", "The size of /dev/shm, such as 1G.",
		func(s *Settings) *int64 { return &s.Shm }, parseShm, showSize),
	field("user", "", "The user to run as: NAME, UID or UID:GID.",
		func(s *Settings) *string { return &s.User }, parseUser, verbatim),
	field("workdir", "", "The folder in the cell that commands start in.",
		func(s *Settings) *string { return &s.Workdir }, parseCellPath, verbatim),
	oneOf("network", "", "The container's network: none by default, the engine's where there is a setup.",
		func(s *Settings) *string { return &s.Network }, "none", "bridge", "host"),
	field("timeout", "60s", "The time limit for each check, such as 90s or 10m.",
		func(s *Settings) *time.Duration { return &s.Timeout }, parseTimeout, showDuration),
	field("repeat", "1", "How often each check runs.",
		func(s *Settings) *int { return &s.Repeat }, parseRepeat, strconv.Itoa),
	{
		name: "optional", fallback: "false", choices: []string{"true", "false"},
		help:  "Whether the run is complete even if this cell does not run.",
		store: func(s *Settings, text string) error { s.Optional = text == "true"; return nil },
		show:  func(s *Settings) string { return strconv.FormatBool(s.Optional) },
	},
}

func field[T comparable](name, fallback, help string, in func(*Settings) *T, parse func(string) (T, error), show func(T) string) setting {
	return setting{
		name: name, fallback: fallback, help: help,
		store: func(s *Settings, text string) (err error) {
			*in(s), err = parse(text)
			return err
		},
		show: func(s *Settings) string {
			if zero := new(T); *in(s) == *zero {
				return ""
			}
			return show(*in(s))
		},
	}
}

func oneOf[T ~string](name string, fallback T, help string, in func(*Settings) *T, choices ...T) setting {
	s := field(name, string(fallback), help, in, func(text string) (T, error) { return T(text), nil }, verbatim)
	s.choices = texts(choices)
	return s
}

func verbatim[T ~string](v T) string { return string(v) }

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = string(v)
	}
	return all
}

func findSetting(name string) *setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.name == name }); i >= 0 {
		return &settings[i]
	}
	return nil
}

// settingNames lists the settings, with env for all variables.
func settingNames() []string {
	var names []string
	for _, s := range settings {
		names = append(names, s.name)
	}
	return append(names, envKey)
}

// check returns a value of the setting in its usual spelling.
func (s *setting) check(text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return text, fmt.Errorf("%s is empty; give it a value, or null for the default", s.name)
	case s.choices != nil:
		return choose(s.name, text, s.choices)
	default:
		return text, s.store(new(Settings), text)
	}
}

// synonyms are other spellings of a choice.
var synonyms = map[string]string{"wsl2": "wsl", "wsl 2": "wsl", "yes": "true", "no": "false"}

func choose(what, text string, choices []string) (string, error) {
	word := strings.ToLower(text)
	if usual, ok := synonyms[word]; ok {
		word = usual
	}
	switch {
	case slices.Contains(choices, word):
		return word, nil
	case len(choices) <= 3:
		return text, fmt.Errorf("%s cannot be %q%s", what, text, spelling.Choices(choices))
	default:
		return text, fmt.Errorf("%s cannot be %q%s", what, text, spelling.Hint(text, choices))
	}
}

func (r *reader) settings() Settings {
	s := Settings{Env: Env{}}
	for _, known := range settings {
		if v := r.inForce(known.name); !v.Null {
			// The value was checked where it is written.
			_ = known.store(&s, v.Text)
		}
	}
	for _, b := range slices.Concat(r.doc.settings, r.row.bindings) {
		if isEnvName(b.name) {
			s.Env.set(b.name, r.inForce(b.name))
		}
	}
	return s
}

// NetworkMode returns the network to ask the engine for; "" leaves the choice
// to it. Settings.Network holds only what was written.
func (p Plan) NetworkMode() string {
	if p.Settings.Network == "" && len(p.Setup) == 0 && p.Settings.Image != HostImage {
		return "none"
	}
	return p.Settings.Network
}

// SettingValues returns every setting in force under its name in matrix.yaml,
// with variables flattened to env.NAME.
func (p Plan) SettingValues() results.Axes {
	inForce := p.Settings
	inForce.Network = p.NetworkMode()
	values := results.Axes{}
	for _, s := range settings {
		if text := s.show(&inForce); text != "" {
			values[s.name] = results.Value{Text: text}
		}
	}
	for name, text := range inForce.Env {
		if values[envPrefix+name] = (results.Value{Null: true}); text != nil {
			values[envPrefix+name] = results.Value{Text: *text}
		}
	}
	return values
}
