package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// SaveArtifact saves a file that a check left behind, and returns the path for
// Check.Artifacts. The name is the file's path in the cell. Whatever it says,
// the file lands in the check's own folder.
func (j *Journal) SaveArtifact(cellID, probe, name string, content io.Reader) (string, error) {
	if err := validateID(cellID); err != nil {
		return "", err
	}
	return j.folder.writeArtifact(cellID, probe, name, content)
}

// artifactsSuffix ends the name of a check's folder of artifacts. That folder
// is beside the check's log, so that the same rules keep reads inside the run.
const artifactsSuffix = ".artifacts/"

func (f *folder) writeArtifact(subfolder, probe, name string, content io.Reader) (string, error) {
	// These characters mean something else in a path on Windows.
	inside := path.Clean("/" + strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name))
	if inside == "/" {
		return "", fmt.Errorf("%q is not a file's name", name)
	}
	return f.writeFile(path.Join(logsDir, subfolder, fileName(probe)+artifactsSuffix, inside), content)
}

// writeFile makes the folders that the file needs, and returns its name.
func (f *folder) writeFile(name string, content io.Reader) (string, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	file, err := f.root.OpenFile(name, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.root.MkdirAll(path.Dir(name), 0o777); err == nil {
			file, err = f.root.OpenFile(name, flags, 0o666)
		}
	}
	if err == nil {
		_, err = io.Copy(file, content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "", f.failed(err)
	}
	return name, nil
}
