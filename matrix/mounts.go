package matrix

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

var mountModes = texts([]MountMode{ReadOnly, ReadWrite, Copy})

func (r *reader) mounts() []Mount {
	var mounts []Mount
	for _, n := range r.doc.sections["mounts"].Entries() {
		if n.Kind == source.Map {
			r.fail(n, `a mount is text with no space after its colons, like ".:/src" or "out:/out:rw"`)
			continue
		}
		switch mount := parsed(r, n, r.doc.parseMount); {
		case mount.Target == "":
		case slices.ContainsFunc(mounts, func(m Mount) bool { return m.Target == mount.Target }):
			r.fail(n, "%s is mounted twice", mount.Target)
		default:
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

func (d *document) parseMount(text string) (Mount, error) {
	mode := string(ReadOnly)
	if i := strings.LastIndexByte(text, ':'); i >= 0 && strings.Contains(text[:i], ":/") && !strings.Contains(text[i:], "/") {
		var err error
		if mode, err = choose("a mount's mode", strings.TrimSpace(text[i+1:]), mountModes); err != nil {
			return Mount{}, err
		}
		text = text[:i]
	}
	pair, err := d.parseCopy(text)
	if err == nil && path.Clean(pair.Target) == "/" {
		err = fmt.Errorf("a mount cannot replace /; choose a folder such as %q", "/src")
	}
	return Mount{pair.Source, path.Clean(pair.Target), MountMode(mode)}, err
}

// parseCopy splits SOURCE:TARGET at the last colon, since a source on Windows
// has one of its own.
func (d *document) parseCopy(text string) (FileCopy, error) {
	i := strings.LastIndexByte(text, ':')
	if i <= 0 {
		return FileCopy{}, fmt.Errorf(`%q is not SOURCE:TARGET; write it like ".:/src"`, text)
	}
	target, err := parseCellPath(strings.TrimSpace(text[i+1:]))
	return FileCopy{Source: localPath(d.dir, strings.TrimSpace(text[:i])), Target: target}, err
}

// localPath makes a written path absolute. It starts from dir, or with ~ from
// the user's home.
func localPath(dir, written string) string {
	if home, err := os.UserHomeDir(); err == nil && (written == "~" || strings.HasPrefix(written, "~/")) {
		return filepath.Join(home, written[1:])
	}
	if filepath.IsAbs(written) || path.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(dir, written)
}
