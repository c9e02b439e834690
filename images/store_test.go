package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// memoryStore records what a resolver asks of an engine. Real engines are
// tested in matrix/internal/machine/engine/connect.
type memoryStore struct {
	// onBuild and onPull, if set, may block or fail the call.
	onBuild func(ctx context.Context, log io.Writer) error
	onPull  func() error

	mu     sync.Mutex
	images map[string]Stored
	calls  []string
}

const base = "localhost/base:1"

func newStore(t *testing.T) *memoryStore {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DOCKER_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	s := &memoryStore{images: map[string]Stored{}}
	s.put(base)
	return s
}

// put gives a tag to an image unlike any before.
func (s *memoryStore) put(tag string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Append(nil, len(s.images), tag)))
	image := Stored{ID: id, Content: id, Created: time.Unix(int64(len(s.images)), 0)}
	s.images[id] = image
	image.Tags = []string{tag}
	s.images[tag] = image
}

func (s *memoryStore) note(call string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
}

// take counts the calls with a prefix, and forgets all calls.
func (s *memoryStore) take(prefix string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.calls {
		if strings.HasPrefix(call, prefix) {
			count++
		}
	}
	s.calls = nil
	return count
}

func (s *memoryStore) Inspect(_ context.Context, ref string) (Stored, error) {
	s.note("inspect " + ref)
	s.mu.Lock()
	defer s.mu.Unlock()
	if image, ok := s.images[ref]; ok {
		return image, nil
	}
	return Stored{}, ErrNotFound
}

func (s *memoryStore) Pull(_ context.Context, ref string, _ Login, _ func(string)) error {
	s.note("pull " + ref)
	if s.onPull != nil {
		if err := s.onPull(); err != nil {
			return err
		}
	}
	s.put(ref)
	return nil
}

func (s *memoryStore) Build(ctx context.Context, tag string, build Build, log io.Writer) error {
	s.note("build " + tag)
	if _, err := io.Copy(io.Discard, build.Context); err != nil {
		return err
	}
	if s.onBuild != nil {
		if err := s.onBuild(ctx, log); err != nil {
			return err
		}
	}
	fmt.Fprintln(log, "glibc 2.36")
	s.put(tag)
	return nil
}

func (s *memoryStore) Import(context.Context, string, io.Reader) error { return errors.ErrUnsupported }

func (s *memoryStore) List(context.Context) (all []Stored, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, image := range s.images {
		all = append(all, image)
	}
	return all, nil
}

func (s *memoryStore) Remove(_ context.Context, tag string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.images, tag)
	return nil
}

func building(recipe matrix.Recipe) Request {
	return Request{Plan: matrix.Plan{Settings: matrix.Settings{Image: recipe.Name}, Recipe: &recipe}}
}

func naming(ref string) Request {
	return Request{Plan: matrix.Plan{Settings: matrix.Settings{Image: ref}}}
}

// resolve acts as a new run would.
func resolve(t *testing.T, store Store, options Options, request Request) Image {
	t.Helper()
	image, err := NewResolver(store, options).Resolve(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func wantFailure(t *testing.T, store Store, options Options, request Request, phrase string) error {
	t.Helper()
	_, err := NewResolver(store, options).Resolve(t.Context(), request)
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want an error with %q", err, phrase)
	}
	return err
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}
