package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// SaveArtifact saves a file that a check left behind, and returns the path for
// Check.Artifacts. The name is the file's path in the cell. Whatever it says,
// the file lands in the check's own folder, and on none of the paths in taken.
func (j *Journal) SaveArtifact(cellID, probe, name string, content io.Reader, taken ...string) (string, error) {
	if err := validateID(cellID); err != nil {
		return "", err
	}
	// Names such as a:b and a*b get one path, and many disks ignore case.
	isTaken := func(name string) bool {
		saved := artifactPath(cellID, probe, name)
		return slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(saved, other) })
	}
	name = path.Clean("/" + name)
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%s~%d%s", stem, n, extension)
	}
	return j.folder.writeArtifact(cellID, probe, name, content)
}

// artifactsSuffix ends the name of a check's folder of artifacts. That folder
// is beside the check's log, so that the same rules keep reads inside the run.
const artifactsSuffix = ".artifacts/"

func (f *folder) writeArtifact(subfolder, probe, name string, content io.Reader) (string, error) {
	saved := artifactPath(subfolder, probe, name)
	if saved == artifactPath(subfolder, probe, "") {
		return "", fmt.Errorf("%q is not a file's name", name)
	}
	return f.writeFile(saved, content)
}

func artifactPath(subfolder, probe, name string) string {
	// These characters mean something else in a path on Windows.
	inside := path.Clean("/" + strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name))
	return path.Join(logsDir, subfolder, fileName(probe)+artifactsSuffix, inside)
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

// files returns the paths of all that a check has in its run's folder.
func (c *Check) files() []string { return append([]string{c.Log}, c.Artifacts...) }

// copyArtifacts copies a check's artifacts from its own run into the folder, and
// notes any that cannot be read there.
func (f *folder) copyArtifacts(check *Check, from *logReader, subfolder string) error {
	artifacts := check.Artifacts
	check.Artifacts = nil
	for _, artifact := range artifacts {
		_, name, ok := strings.Cut(artifact, "/"+fileName(check.Probe)+artifactsSuffix)
		if !ok {
			continue
		}
		file, err := from.openFile(artifact)
		if err != nil {
			continue
		}
		saved, err := f.writeArtifact(subfolder, check.Probe, name, file)
		file.Close()
		if err != nil {
			return err
		}
		check.Artifacts = append(check.Artifacts, saved)
	}
	if lost := len(artifacts) - len(check.Artifacts); lost > 0 {
		check.Notes = append(slices.Clip(check.Notes), fmt.Sprintf("%d of its artifacts were missing, or outside its run's folder", lost))
	}
	return nil
}
