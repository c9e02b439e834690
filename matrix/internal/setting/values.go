package setting

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// Shaped returns a parser that accepts text of the given shape.
func Shaped(pattern, complaint string) func(string) (string, error) {
	shape := regexp.MustCompile(pattern)
	return func(text string) (string, error) {
		if !shape.MatchString(text) {
			return text, fmt.Errorf("%q is not %s", text, complaint)
		}
		return text, nil
	}
}

// NamePattern is the shape of the name of a host or a recipe.
const NamePattern = `[A-Za-z0-9][A-Za-z0-9_.-]*`

// These parsers accept text of one shape, and return it unchanged.
var (
	ParseImage    = Shaped(`^[\w./][\w./:@+-]*\w$|^\w$`, "an image reference or the name of a recipe")
	parseToolkit  = Shaped(`^\d{1,9}(\.\d{1,9})*$`, "a toolkit version; write it like 12.4 or 12.4.1")
	parseUser     = Shaped(`^\w[\w.@-]*(:\w[\w.-]*)?$`, "a user; write NAME, UID or UID:GID")
	ParseCellPath = Shaped(`^/[^\n]*$`, "an absolute path in the cell; start it with /")
	ParseHostName = Shaped(`^`+NamePattern+`$`, "a name for a host; use letters, digits and _.-")
	sizeShape     = Shaped(`(?i)^\d{1,13}(\.\d+)? ?([kmgt]i?)?b?$`, "a size; write it like 512M or 2GiB")
)

func parseDriver(text string) (string, error) {
	_, err := version.ParseConstraint(text)
	return text, err
}

// ParseGlob checks a pattern for path.Match.
func ParseGlob(text string) (string, error) {
	if _, err := path.Match(text, ""); err != nil {
		return text, fmt.Errorf("%q is not a valid glob; close each [ with ]", text)
	}
	return text, nil
}

// parseSize counts in powers of 1024 whatever the unit's spelling, as Docker does.
func parseSize(text string) (int64, error) {
	if _, err := sizeShape(text); err != nil {
		return 0, err
	}
	// The library knows 512M and 512MiB, but not Kubernetes' 512Mi.
	size, err := units.RAMInBytes(strings.TrimRight(text, "iI"))
	if err != nil || size <= 0 || size > units.PiB {
		return 0, fmt.Errorf("the size %q is out of range", text)
	}
	return size, nil
}

func parseMemory(text string) (int64, error) {
	size, err := parseSize(text)
	if err == nil && size < 6*units.MiB {
		return 0, fmt.Errorf("a memory limit of %s is below the 6M that engines accept; is the unit missing?", text)
	}
	return size, err
}

// parseShm refuses a small number with no unit. It was meant as megabytes, and as
// bytes it would crash every probe that shares memory.
func parseShm(text string) (int64, error) {
	size, err := parseSize(text)
	if bare := strings.Trim(text, "0123456789.") == ""; err == nil && bare && size < units.MiB {
		return 0, fmt.Errorf("%s would be that many bytes; give it a unit, like %[1]sM", text)
	}
	return size, err
}

// showSize uses the largest unit that loses nothing.
func showSize(size int64) string {
	unit := ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size%1024 != 0 {
			break
		}
		size, unit = size/1024, larger
	}
	return strconv.FormatInt(size, 10) + unit
}

// ParseTimeout reads a time with its unit.
func ParseTimeout(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil {
		return 0, fmt.Errorf("%q is not a time with its unit; write it like 90s, 10m or 1h30m", text)
	}
	if d <= 0 {
		return 0, errors.New("a timeout must be longer than zero")
	}
	return d, nil
}

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

func showDuration(d time.Duration) string {
	if d == time.Minute {
		return "60s"
	}
	return zeroUnits.Replace(d.String())
}

// ParseRepeat reads how often a check runs.
func ParseRepeat(text string) (int, error) {
	const most = 1_000_000
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("repeat must be a whole number from 1 to %d, not %q", most, text)
	}
	return n, nil
}

// AllGPUs is the number that stands for gpus: all.
const AllGPUs = -1

func parseGPUs(text string) (int, error) {
	if strings.EqualFold(text, "all") {
		return AllGPUs, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > 1024 {
		return 0, fmt.Errorf("gpus must be all or a count from 1 to 1024, not %q; choose which with gpu, or set backend: none for no GPU", text)
	}
	return n, nil
}

func showGPUs(n int) string {
	if n == AllGPUs {
		return "all"
	}
	return strconv.Itoa(n)
}

// Booleans are the choices of a setting that is on or off.
var Booleans = []string{"true", "false"}

// ParseBool reads true or false, or a synonym of them.
func ParseBool(text string) (bool, error) {
	word, err := Choose("this value", text, Booleans)
	return word == "true", err
}

// Synonyms maps other spellings of a choice to the usual one.
var Synonyms = map[string]string{"wsl2": "wsl", "wsl 2": "wsl", "yes": "true", "no": "false", "x86_64": "amd64", "aarch64": "arm64"}

// Choose returns the choice that text spells, in any case. An error calls the
// value what.
func Choose(what, text string, choices []string) (string, error) {
	word := strings.ToLower(text)
	if usual, ok := Synonyms[word]; ok {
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
