package apptainer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
)

var (
	_ images.Store     = (*Engine)(nil)
	_ images.Extender  = (*Engine)(nil)
	_ images.Extractor = (*Engine)(nil)
)

// An imageStore is a folder that stands in for the store that Apptainer lacks. It
// holds SIF files named by their content, and a record for each name.
type imageStore string

// A record ties a tag or a digest to a SIF file.
type record struct {
	Name    string `json:"name"`
	Content string `json:"content"`
	// Origin is NAME@sha256:... if the image came from a registry.
	Origin string `json:"origin,omitempty"`
}

// findImageStore follows APPTAINER_CACHEDIR, since on clusters homes are small.
func findImageStore() (imageStore, error) {
	userCache, err := os.UserCacheDir()
	root := cmp.Or(os.Getenv("APPTAINER_CACHEDIR"), userCache)
	if root == "" {
		return "", fmt.Errorf("nowhere to keep images: %w; set APPTAINER_CACHEDIR", err)
	}
	dir, err := filepath.Abs(filepath.Join(root, "gpumatrix", "apptainer"))
	return imageStore(dir), err
}

func (s imageStore) imagePath(content string) string {
	return filepath.Join(string(s), strings.TrimPrefix(content, "sha256:")+".sif")
}

func (s imageStore) recordPath(name string) string {
	return filepath.Join(string(s), fmt.Sprintf("%x.json", sha256.Sum256([]byte(name))))
}

func readRecord(path string) (r record, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	return r, err
}

func (s imageStore) write(r record) error {
	text, _ := json.Marshal(r) // It holds only text.
	return atomicwriter.WriteFile(s.recordPath(r.Name), text, 0o600)
}

func (s imageStore) records() (all []record) {
	files, _ := os.ReadDir(string(s))
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		// Another process may remove a record at any time.
		if r, err := readRecord(filepath.Join(string(s), file.Name())); err == nil {
			all = append(all, r)
		}
	}
	return all
}

func describe(path string, r record) (images.Stored, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return images.Stored{}, images.ErrNotFound
	}
	if err != nil {
		return images.Stored{}, err
	}
	stored := images.Stored{ID: path, Content: r.Content, Size: info.Size(), Created: info.ModTime()}
	if r.Name != "" {
		stored.Tags = []string{r.Name}
	}
	if r.Origin != "" {
		stored.Digests = []string{r.Origin}
	}
	return stored, nil
}

// Inspect implements images.Store. It also takes the path of a SIF file. An
// image's ID is its path.
func (e *Engine) Inspect(_ context.Context, ref string) (images.Stored, error) {
	if filepath.IsAbs(ref) {
		content, err := hashFile(ref)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return images.Stored{}, err
		}
		return describe(ref, record{Content: content})
	}
	r, err := readRecord(e.store.recordPath(ref))
	if err != nil {
		r = record{Content: "sha256:" + strings.TrimPrefix(ref, "sha256:")}
	}
	return describe(e.store.imagePath(r.Content), r)
}

// List implements images.Store.
func (e *Engine) List(context.Context) (all []images.Stored, err error) {
	for _, r := range e.store.records() {
		if stored, err := describe(e.store.imagePath(r.Content), r); err == nil {
			all = append(all, stored)
		}
	}
	return all, nil
}

// Remove implements images.Store.
func (e *Engine) Remove(_ context.Context, tag string) error {
	removed, err := readRecord(e.store.recordPath(tag))
	if err == nil {
		err = os.Remove(e.store.recordPath(tag))
	}
	if err == nil && !slices.ContainsFunc(e.store.records(), func(r record) bool { return r.Content == removed.Content }) {
		image := e.store.imagePath(removed.Content)
		err = cmp.Or(process.RemoveAll(e.store.cachesOf(image)), os.Remove(image))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}
