//go:build linux

package cudalike

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

type device struct {
	api     *API
	fn      *Functions
	handle  int32
	context uintptr
	info    gpu.Info
	// peers holds the other devices that are as discrete as this one.
	peers  []int32
	module func() (uintptr, error)
}

// Open opens the first discrete device that is visible, or else the first.
func (a *API) Open(class gpu.Class) (gpu.Device, error) {
	if class != gpu.GPU {
		return nil, gpu.Errorf(gpu.ErrNoDevice, "this back end has only GPUs, and no %s device", class)
	}
	handles, err := a.devices()
	if err != nil {
		return nil, err
	}
	d, err := a.open(handles[0])
	if err != nil {
		return nil, err
	}
	d.peers = handles[1:]
	return d, nil
}

// devices returns the discrete devices, or if there is none the integrated ones.
func (a *API) devices() ([]int32, error) {
	if err := a.Library.Call(a.Functions.Init, 0); err != nil {
		return nil, err
	}
	var count int32
	if err := a.Library.Call(a.Functions.Count, &count); err != nil {
		return nil, err
	}
	if count <= 0 {
		return nil, gpu.Errorf(gpu.ErrNoDevice, "%s: there are no devices", a.Functions.Count)
	}
	handles := make([]int32, count)
	for i := range handles {
		if err := a.Library.Call(a.Functions.Device, &handles[i], i); err != nil {
			return nil, err
		}
	}
	discrete := slices.DeleteFunc(slices.Clone(handles), a.integrated)
	if len(discrete) > 0 {
		return discrete, nil
	}
	return handles, nil
}

// Attribute reads one of a device's attributes.
func (a *API) Attribute(handle int32, attribute int) (int32, error) {
	var value int32
	err := a.Library.Call(a.Functions.Attribute, &value, attribute, handle)
	return value, err
}

// has takes an attribute that the driver is too old to know for absent.
func (a *API) has(handle int32, attribute int) bool {
	value, err := a.Attribute(handle, attribute)
	return err == nil && value != 0
}

func (a *API) integrated(handle int32) bool {
	return a.has(handle, a.Attributes.Integrated) || a.Integrated != nil && a.Integrated(handle)
}

func (a *API) open(handle int32) (*device, error) {
	d := &device{api: a, fn: &a.Functions, handle: handle}
	d.module = sync.OnceValues(d.loadKernels)
	d.info = gpu.Info{
		Memories:          []gpu.Memory{gpu.Global, gpu.Pinned},
		HostBacked:        a.integrated(handle),
		ConcurrentManaged: a.has(handle, a.Attributes.ConcurrentManaged),
	}
	if a.has(handle, a.Attributes.Managed) {
		d.info.Memories = append(d.info.Memories, gpu.Managed)
	}
	var err error
	if d.info.Facts, err = a.facts(handle); err != nil {
		return nil, err
	}
	if d.context, err = a.Context(handle); err != nil {
		return nil, fmt.Errorf("opening %s: %w", d.info.Facts["gpu"], gpu.UntestableIfFull(err))
	}
	_, d.info.TotalMemory, err = d.memory()
	d.info.MaxAlloc = d.info.TotalMemory
	return d, err
}

func (a *API) facts(handle int32) (gpu.Facts, error) {
	name := make([]byte, 256)
	if err := a.Library.Call(a.Functions.Name, name, len(name), handle); err != nil {
		return nil, err
	}
	facts := gpu.Facts{"gpu": gpu.StringIn(name), "pageable_access": fmt.Sprint(a.has(handle, a.Attributes.PageableAccess))}
	more, err := a.Facts(handle)
	maps.Copy(facts, more)
	return facts, err
}

func (d *device) Info() gpu.Info { return d.info }

// current runs f with the device current. That is a property of a thread, and a
// goroutine may be on another thread at each call.
func (d *device) current(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := d.api.Library.Call(d.fn.SetCurrent, d.context); err != nil {
		return err
	}
	return f()
}

func (d *device) call(function string, args ...any) error {
	return d.current(func() error { return d.api.Library.Call(function, args...) })
}

func (d *device) Wait() error { return d.call(d.fn.WaitDevice) }

// Peer turns direct access on wherever the driver offers it, since that is the
// path that corrupts data when an IOMMU or a PCIe switch is set up wrongly.
func (d *device) Peer() (gpu.Device, error) {
	if len(d.peers) == 0 {
		return nil, gpu.Unsupported("the cell has no second GPU")
	}
	peer, err := d.api.open(d.peers[0])
	if err != nil {
		return nil, err
	}
	return peer, errors.Join(d.reach(peer), peer.reach(d))
}

func (d *device) reach(peer *device) error {
	var can int32
	if err := d.call(d.fn.CanPeer, &can, d.handle, peer.handle); err != nil || can == 0 {
		return err
	}
	return d.call(d.fn.EnablePeer, peer.context, 0)
}
