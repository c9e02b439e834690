package setting

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// listOf is the kind of a setting whose field is a slice. Its entries are sorted
// by their text, and no two of the form NAME=VALUE may give one name two values.
func listOf[T any](parse func(string) (T, error), show func(T) string) kind {
	k := typed(func(text string) (list []T, err error) {
		for entry := range strings.FieldsSeq(text) {
			v, err := parse(strings.TrimSuffix(entry, ","))
			if err != nil {
				return nil, err
			}
			list = append(list, v)
		}
		slices.SortFunc(list, func(a, b T) int { return strings.Compare(show(a), show(b)) })
		list = slices.CompactFunc(list, func(a, b T) bool { return show(a) == show(b) })
		for i := 1; i < len(list); i++ {
			// SELinux takes a label option for each part of a context.
			if name, _, ok := strings.Cut(show(list[i]), "="); ok && name != "label" && strings.HasPrefix(show(list[i-1]), name+"=") {
				return nil, fmt.Errorf("%s and %s cannot both hold; keep one", show(list[i-1]), show(list[i]))
			}
		}
		return list, nil
	}, func(list []T) string {
		texts := make([]string, len(list))
		for i, v := range list {
			texts[i] = show(v)
		}
		return strings.Join(texts, " ")
	})
	k.IsList = true
	return k
}

// parseUlimit reads NAME=LIMIT or NAME=SOFT:HARD, as docker run does.
func parseUlimit(text string) (results.Ulimit, error) {
	limit, err := units.ParseUlimit(strings.ReplaceAll(strings.ToLower(text), "unlimited", "-1"))
	switch name, _, _ := strings.Cut(text, "="); {
	case err == nil && min(limit.Soft, limit.Hard) >= -1:
		return results.Ulimit{Name: limit.Name, Soft: limit.Soft, Hard: limit.Hard}, nil
	case err != nil && strings.Contains(err.Error(), "invalid ulimit type"):
		return results.Ulimit{}, fmt.Errorf("there is no ulimit %q; the usual ones are memlock, stack, nofile, nproc and core", name)
	}
	return results.Ulimit{}, fmt.Errorf("%q is not a ulimit; write NAME: LIMIT or NAME: {soft: LIMIT, hard: LIMIT}, "+
		"with plain numbers or -1 for none, and soft no higher than hard", text)
}

func showUlimit(limit results.Ulimit) string {
	text := limit.Name + "=" + strconv.FormatInt(limit.Soft, 10)
	if limit.Hard != limit.Soft {
		text += ":" + strconv.FormatInt(limit.Hard, 10)
	}
	return text
}

func parseCapability(text string) (string, error) {
	name := strings.TrimPrefix(strings.ToUpper(text), "CAP_")
	switch known := probes.Capabilities(); {
	case name == "ALL":
		return "", errors.New("a cell is never privileged, so cap_add cannot be ALL; name the capabilities that it needs")
	case !slices.Contains(known, name):
		return "", fmt.Errorf("there is no capability %q%s", text, cmp.Or(spelling.Guess(name, known), "; 'man 7 capabilities' lists them"))
	}
	return name, nil
}

var securityOption = regexp.MustCompile(`^(seccomp=unconfined|apparmor=[\w./-]+|label=(disable|(user|role|type|level):[\w:,.-]+)|no-new-privileges=true)$`)

// parseSecurityOption takes Compose's colon for the equals sign too.
func parseSecurityOption(text string) (string, error) {
	name, value := text, "true"
	if i := strings.IndexAny(text, "=:"); i >= 0 {
		name, value = text[:i], text[i+1:]
	}
	switch option := name + "=" + value; {
	case securityOption.MatchString(option):
		return option, nil
	case name == "seccomp":
		return "", errors.New("seccomp can only be unconfined; a profile belongs in the engine's own configuration")
	}
	return "", fmt.Errorf("security_opt cannot be %q; choose from seccomp=unconfined, apparmor=PROFILE, label=OPTION and no-new-privileges", text)
}

// parseDevice allows the last part of Compose's SOURCE:TARGET:PERMISSIONS only
// where it is the default.
func parseDevice(text string) (results.Mount, error) {
	source, target, _ := strings.Cut(strings.TrimSuffix(text, ":rwm"), ":")
	source, target = path.Clean(source), path.Clean(cmp.Or(target, source))
	if !strings.HasPrefix(source, "/dev/") || !strings.HasPrefix(target, "/dev/") || strings.ContainsAny(source+target, ":=,") {
		return results.Mount{}, fmt.Errorf("%q is not a device; write PATH or SOURCE:TARGET below /dev, like /dev/infiniband", text)
	}
	return results.Mount{Source: source, Target: target, Mode: "rw"}, nil
}

func showDevice(device results.Mount) string {
	if device.Source == device.Target {
		return device.Source
	}
	return device.Source + ":" + device.Target
}
