//go:build linux

package main

import (
	"fmt"
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A piece is one call's worth of a copy, as offsets and a size.
type piece struct{ to, from, size int }

// A layout is some pieces to copy between two buffers of one size.
type layout struct {
	size   int
	pieces []piece
}

// layouts straddle the sizes at which drivers change method: inline data, one
// page, a staging buffer, several.
func layouts() []layout {
	return []layout{
		{1, []piece{{0, 0, 1}}},
		{4 * kib, []piece{{0, 0, 4 * kib}}},
		{512, []piece{{1, 3, 255}}},
		{12 * kib, []piece{{4*kib - 1, 7, 4*kib + 3}}},
		{64*kib + 9, []piece{{8, 0, 64*kib + 1}}},
		{4*mib + 3, []piece{{0, 0, 4*mib + 3}}},
		jagged(0, 1, 17, 4*kib, 3, 1000, 64*kib+5, 2, 255),
	}
}

// jagged copies packed rows to places that are apart and in reverse order.
func jagged(start int, rows ...int) layout {
	const gap = 5
	l := layout{size: start}
	for _, size := range rows {
		l.size += size + gap
	}
	to, from := l.size, start
	for _, size := range rows {
		to -= size + gap
		l.pieces = append(l.pieces, piece{to, from, size})
		from += size
	}
	return l
}

func (l layout) String() string {
	if p := l.pieces[0]; len(l.pieces) == 1 {
		return fmt.Sprintf("%d bytes from offset %d to %d", p.size, p.from, p.to)
	}
	return fmt.Sprintf("%d jagged rows", len(l.pieces))
}

// contents returns a source, and a destination before and after the copy. Every
// byte that is copied changes.
func (l layout) contents(seed int) (source, before, after []byte) {
	source, before = pattern(seed, l.size), pattern(-seed, l.size)
	after = slices.Clone(before)
	for _, p := range l.pieces {
		for i, b := range source[p.from:][:p.size] {
			before[p.to+i], after[p.to+i] = ^b, b
		}
	}
	return source, before, after
}

// A side is one end of a copy.
type side struct {
	rig
	kind gpu.Memory
	name string
}

// copyBetween returns the probe for two kinds of memory.
func copyBetween(a, b gpu.Memory) func(rig) error {
	return func(r rig) error {
		if len(r.variants(a)) == 0 {
			return gpu.Unsupported("the device has no %s memory", a)
		}
		var routes [][2]side
		for _, x := range r.variants(a) {
			for _, y := range r.variants(b) {
				one, other := side{r, x, string(x)}, side{r, y, string(y)}
				routes = append(routes, [2]side{one, other})
				if a != b {
					routes = append(routes, [2]side{other, one})
				}
			}
		}
		return r.copyAlong(routes)
	}
}

func copyPeer(r rig) error {
	pair, ok := r.Device.(gpu.PeerCopier)
	if !ok {
		return gpu.Unsupported("%s has no copy between devices", r.backend.Name)
	}
	peer, err := pair.Peer()
	if err != nil {
		return err
	}
	one, other := side{r, gpu.Global, "first device"}, side{newRig(r.backend, peer), gpu.Global, "second device"}
	return r.copyAlong([][2]side{{one, other}, {other, one}})
}

// A method is one way to copy.
type method struct {
	name string
	copy func(dst, src gpu.Span, size int) error
	wait func() error
}

// copyAlong tries every layout by every method, from each route's first side to
// its second.
func (r rig) copyAlong(routes [][2]side) error {
	stream, err := r.NewStream()
	if err != nil {
		return err
	}
	methods := []method{{"blocking", r.Copy, func() error { return nil }}, {"queued", stream.Copy, stream.Wait}}
	seed := 0
	for _, route := range routes {
		for _, m := range methods {
			for _, l := range layouts() {
				seed++
				if err := m.check(route[0], route[1], l, seed); err != nil {
					return fmt.Errorf("%s copy of %s, %s to %s: %w", m.name, l, route[0].name, route[1].name, err)
				}
			}
		}
		logf("%s to %s: %d layouts, blocking and queued", route[0].name, route[1].name, len(layouts()))
	}
	return nil
}

func (m method) check(from, to side, l layout, seed int) error {
	source, before, after := l.contents(seed)
	src, err := from.newBuffer(from.kind, source)
	if err != nil {
		return err
	}
	dst, err := to.newBuffer(to.kind, before)
	if err != nil {
		return err
	}
	for _, p := range l.pieces {
		if err := m.copy(dst.At(p.to), src.At(p.from), p.size); err != nil {
			return err
		}
	}
	return runInOrder(
		m.wait,
		func() error { return to.expect("the destination", dst.At(0), after) },
		func() error { return from.expect("the source", src.At(0), source) },
		func() error { return to.free(dst) },
		func() error { return from.free(src) },
	)
}

// runInOrder runs steps until one fails.
func runInOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
