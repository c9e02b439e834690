package file

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

// A Mount is SOURCE:TARGET with its mode. Its source is an absolute path.
type Mount struct {
	Source, Target, Mode string
}

func (d *decoder) addMount(n *source.Node) {
	if n.Kind == source.Map {
		d.Fail(n, `a mount is text with no space after its colons, like ".:/src" or "out:/out:rw"`)
		return
	}
	var mount Value[Mount]
	value(d, &mount, d.parseMount)(n)
	d.Mounts = append(d.Mounts, mount)
}

func (f *File) parseMount(text string) (m Mount, err error) {
	mode := "ro"
	if i := strings.LastIndexByte(text, ':'); i >= 0 && strings.Contains(text[:i], ":/") && !strings.Contains(text[i:], "/") {
		if mode, err = setting.Choose("a mount's mode", strings.TrimSpace(text[i+1:]), []string{"ro", "rw", "copy"}); err != nil {
			return m, err
		}
		text = text[:i]
	}
	m, err = f.parsePair(text)
	if m.Target, m.Mode = path.Clean(m.Target), mode; err == nil && m.Target == "/" {
		err = fmt.Errorf("a mount cannot replace /; choose a folder such as %q", "/src")
	}
	return m, err
}

// parsePair splits SOURCE:TARGET at the last colon, since a source on Windows
// has one of its own.
func (f *File) parsePair(text string) (Mount, error) {
	i := strings.LastIndexByte(text, ':')
	if i <= 0 {
		return Mount{}, fmt.Errorf(`%q is not SOURCE:TARGET; write it like ".:/src"`, text)
	}
	target, err := setting.ParseCellPath(strings.TrimSpace(text[i+1:]))
	return Mount{Source: localPath(f.Dir, strings.TrimSpace(text[:i])), Target: target}, err
}

func parseCache(text string) (string, error) {
	if _, err := setting.ParseCellPath(text); err != nil {
		return "", err
	}
	if path.Clean(text) == "/" {
		return "", fmt.Errorf("a cache cannot replace /; choose a folder such as %q", "/root/.cache/pip")
	}
	return path.Clean(text), nil
}

func (f *File) parseLocalPath(text string) (string, error) {
	_, err := notEmpty(text)
	return localPath(f.Dir, text), err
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
