package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"
)

// removalTime bounds a removal, which never ends if a process is stuck in a GPU driver.
const removalTime = 2 * time.Minute

// An inventory lists what Close has to remove.
type inventory struct {
	cells   set[*cellContainer]
	volumes set[string]
	// keptInUse names the kept volumes that cells have used, which stay, and
	// keptGrew says that one of them is new.
	keptInUse set[string]
	keptGrew  atomic.Bool
}

// A set is safe for concurrent use.
type set[T comparable] struct {
	mu      sync.Mutex
	members map[T]bool
}

func (s *set[T]) add(member T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[T]bool{}
	}
	s.members[member] = true
}

func (s *set[T]) drop(member T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, member)
}

func (s *set[T]) list() []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.members))
}

func (e *Engine) removeAll() error {
	e.lease.release()
	var cells errgroup.Group
	for _, c := range e.made.cells.list() {
		cells.Go(c.Close)
	}
	problems := []error{cells.Wait()}
	for _, name := range e.made.volumes.list() {
		problems = append(problems, e.removeVolume(context.Background(), name))
	}
	limited, cancel := context.WithTimeout(context.Background(), removalTime)
	defer cancel()
	e.trimKept(limited)
	return errors.Join(problems...)
}

// removeContainer returns once the container is gone, whoever removed it.
func (e *Engine) removeContainer(ctx context.Context, id string) error {
	limited, cancel := context.WithTimeout(ctx, removalTime)
	defer cancel()
	_, err := e.client.ContainerRemove(limited, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) && e.awaitRemoval(limited, id) != nil {
		return fmt.Errorf("cannot remove container %.12s: %w", id, e.explain(ctx, err))
	}
	return nil
}

// awaitRemoval waits for the engine's own removal of a container that has exited.
func (e *Engine) awaitRemoval(ctx context.Context, id string) error {
	wait := e.client.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
	select {
	case result := <-wait.Result:
		if result.Error != nil && result.Error.Message != "" {
			return errors.New(result.Error.Message)
		}
	case err := <-wait.Error:
		if !errdefs.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (e *Engine) removeVolume(ctx context.Context, name string) error {
	limited, cancel := context.WithTimeout(ctx, removalTime)
	defer cancel()
	// Not by force, with which Podman would remove the containers that use it.
	_, err := e.client.VolumeRemove(limited, name, client.VolumeRemoveOptions{})
	// A container lets go of its volumes a moment after it has vanished.
	for pause := 10 * time.Millisecond; errdefs.IsConflict(err) && pause < 3*time.Second; pause *= 2 {
		time.Sleep(pause)
		_, err = e.client.VolumeRemove(limited, name, client.VolumeRemoveOptions{})
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("cannot remove volume %s: %w", name, e.explain(ctx, err))
	}
	e.made.volumes.drop(name)
	return nil
}
