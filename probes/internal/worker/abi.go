//go:build linux

package main

import (
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// An unpacked is one word of what the Unpack kernel writes for a record.
type unpacked struct {
	name  string
	value uint32
}

func unpack(r gpu.Record) []unpacked {
	return []unpacked{
		{"the size", uint32(unsafe.Sizeof(r))},
		{"the offset of tag", uint32(unsafe.Offsetof(r.Tag))},
		{"the offset of id", uint32(unsafe.Offsetof(r.ID))},
		{"the offset of flags", uint32(unsafe.Offsetof(r.Flags))},
		{"the offset of values", uint32(unsafe.Offsetof(r.Values))},
		{"the offset of last", uint32(unsafe.Offsetof(r.Last))},
		{"tag", uint32(r.Tag)},
		{"the low half of id", uint32(r.ID)},
		{"the high half of id", uint32(r.ID >> 32)},
		{"flags", uint32(r.Flags)},
		{"values[0]", r.Values[0]},
		{"values[1]", r.Values[1]},
		{"values[2]", r.Values[2]},
		{"last", uint32(r.Last)},
	}
}

// compareStruct has the device describe and read an array of the host's
// structs. Their padding is random, so that reading it shows.
func compareStruct(r rig) error {
	// Spare records keep a device that takes them for larger inside the buffer.
	const count, spare = 5, 20
	records := valuesIn[gpu.Record](pattern(1, (count+spare)*int(unsafe.Sizeof(gpu.Record{}))))
	stride := len(unpack(records[0]))

	kernel, stream, err := r.kernelAndStream(r.Kernel, gpu.Unpack)
	if err != nil {
		return err
	}
	got, err := r.launch(stream, call{kernel, linearShape(kernel, count, 8), [][]byte{bytesOf(records)}, []int{count}, count * stride})
	if err != nil {
		return err
	}
	for i, record := range records[:count] {
		for j, want := range unpack(record) {
			if value := got[i*stride+j]; value != want.value {
				return gpu.Errorf(gpu.ErrABI, "in record %d, %s is %d on the host and %d on the device", i, want.name, want.value, value)
			}
		}
	}
	return nil
}
