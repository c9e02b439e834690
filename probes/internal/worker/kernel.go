//go:build linux

package main

import (
	"fmt"
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// linearShape returns a one-dimensional shape for count items, in groups of the size
// wished for if the kernel allows it.
func linearShape(k gpu.Kernel, count, wish int) gpu.Shape {
	group := max(min(wish, k.MaxGroup), 1)
	return gpu.Shape{Groups: [2]int{divideUp(count, group), 1}, Group: [2]int{group, 1}}
}

// scrambled is what the Scramble kernel should make of its input.
func scrambled(input []uint32, rounds int) []uint32 {
	factor, term := uint32(1), uint32(0)
	for range rounds {
		factor, term = factor*1664525, term*1664525+1013904223
	}
	output := make([]uint32, len(input))
	for i, x := range input {
		output[i] = x*factor + term
	}
	return output
}

// guardWords is the length of the band that follows a kernel's output. It is
// inside the buffer, so a stray write there harms nothing and faults nowhere.
const guardWords = 1024

// A call is one launch of a kernel whose arguments are its output, its inputs
// and then its numbers.
type call struct {
	kernel gpu.Kernel
	// shape is left zero to have a gpu.GroupChooser launch one item for each output.
	shape   gpu.Shape
	inputs  [][]byte
	numbers []int
	// outputs is the number of words that the kernel should write.
	outputs int
}

func (c call) submit(stream gpu.Stream, args []any) error {
	if c.shape == (gpu.Shape{}) {
		return stream.(gpu.GroupChooser).LaunchItems(c.kernel, c.outputs, args...)
	}
	return stream.Launch(c.kernel, c.shape, args...)
}

// launch returns a call's output, having checked that it wrote nothing else.
func (r rig) launch(stream gpu.Stream, c call) ([]uint32, error) {
	blank := pattern(-1, (c.outputs+guardWords)*wordSize)
	contents := slices.Concat([][]byte{blank}, c.inputs)
	var buffers []gpu.Buffer
	var args []any
	for _, data := range contents {
		b, err := r.newBuffer(gpu.Global, data)
		if err != nil {
			return nil, err
		}
		buffers, args = append(buffers, b), append(args, b)
	}
	for _, n := range c.numbers {
		args = append(args, uint32(n))
	}
	if err := runInOrder(func() error { return c.submit(stream, args) }, stream.Wait); err != nil {
		return nil, err
	}
	end := c.outputs * wordSize
	if err := r.expect("the guard band after the output", buffers[0].At(end), blank[end:]); err != nil {
		return nil, err
	}
	for i, input := range c.inputs {
		if err := r.expect(fmt.Sprintf("input %d after the launch", i+1), buffers[i+1].At(0), input); err != nil {
			return nil, err
		}
	}
	output, err := r.read(buffers[0].At(0), end)
	return valuesIn[uint32](output), err
}

// launchExpecting is launch for a call whose whole output is known.
func (r rig) launchExpecting(stream gpu.Stream, c call, want []uint32) error {
	c.outputs = len(want)
	got, err := r.launch(stream, c)
	if err != nil {
		return err
	}
	return compare("the output", bytesOf(got), bytesOf(want))
}

// launchKernel also lets the runtime choose the groups where it can, since most
// programs do, and that choice has faults of its own.
func launchKernel(r rig) error {
	kernel, stream, err := r.kernelAndStream(r.Kernel, gpu.Scramble)
	if err != nil {
		return err
	}
	for _, count := range []int{1, 1000, 100_003} {
		if err := r.checkScramble(stream, kernel, count, linearShape(kernel, count, 64)); err != nil {
			return err
		}
	}
	if _, ok := stream.(gpu.GroupChooser); ok {
		return r.checkScramble(stream, kernel, 1024, gpu.Shape{})
	}
	return nil
}

func compileKernel(r rig) error {
	const count = 1000
	compiler, ok := r.Device.(gpu.Compiler)
	if !ok {
		return gpu.Unsupported("%s has no run-time compiler", r.backend.Name)
	}
	defer sendFacts(nil)
	kernel, stream, err := r.kernelAndStream(compiler.Compile, gpu.Scramble)
	if err != nil {
		return err
	}
	return r.checkScramble(stream, kernel, count, linearShape(kernel, count, 64))
}

// kernelAndStream returns a kernel and a stream to launch it on.
func (r rig) kernelAndStream(load func(gpu.KernelName) (gpu.Kernel, error), name gpu.KernelName) (gpu.Kernel, gpu.Stream, error) {
	kernel, err := load(name)
	if err != nil {
		return kernel, nil, err
	}
	stream, err := r.NewStream()
	return kernel, stream, err
}

func (r rig) checkScramble(stream gpu.Stream, kernel gpu.Kernel, count int, shape gpu.Shape) error {
	const rounds = 3
	input := words(count, count)
	c := call{kernel: kernel, shape: shape, inputs: [][]byte{bytesOf(input)}, numbers: []int{count, rounds}}
	if err := r.launchExpecting(stream, c, scrambled(input, rounds)); err != nil {
		return fmt.Errorf("a kernel over %d elements: %w", count, err)
	}
	return nil
}
