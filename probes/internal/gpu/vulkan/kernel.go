//go:build linux

package vulkan

import (
	"embed"
	"sync"
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/spirv"
)

// assembly holds the kernels of gpu.Source as compute shaders.
//
//go:embed *.spvasm
var assembly embed.FS

// A kernel's buffers are bindings 0 to 2, and its numbers are push constants.
const maxBuffers, maxNumbers, wordSize = 3, 3, 4

// kernels holds what a device's launches share.
type kernels struct {
	sync.Mutex
	setLayout, layout uintptr
	pipelines         map[variant]uintptr
}

// A variant is a kernel with one size of group, which Vulkan fixes in a pipeline.
type variant struct {
	module uintptr
	group  [2]int
}

// source returns the text of a kernel's module.
func source(name gpu.KernelName) (string, error) {
	common, err := assembly.ReadFile("common.spvasm")
	if err != nil {
		return "", err
	}
	body, err := assembly.ReadFile(string(name) + ".spvasm")
	return string(common) + string(body), err
}

func (d *device) Kernel(name gpu.KernelName) (gpu.Kernel, error) {
	if name == gpu.Unpack {
		return gpu.Kernel{}, gpu.Unsupported("a Vulkan shader states each offset in a struct, so the device has no layout of its own to compare")
	}
	text, err := source(name)
	if err != nil {
		return gpu.Kernel{}, gpu.Errorf(gpu.ErrUntestable, "%w", err)
	}
	words, err := spirv.Assemble(text)
	if err != nil {
		return gpu.Kernel{}, gpu.Errorf(gpu.ErrUntestable, "assembling %s: %w", name, err)
	}
	module, err := d.create("vkCreateShaderModule", &shaderModuleCreateInfo{sType: typeShaderModule, codeSize: wordSize * len(words), pCode: &words[0]})
	if err != nil {
		return gpu.Kernel{}, err
	}
	maxGroup := min(d.limits.maxComputeWorkGroupInvocations, d.limits.maxComputeWorkGroupSize[0])
	return gpu.Kernel{Name: name, Handle: module, MaxGroup: int(maxGroup)}, d.createLayouts()
}

// createLayouts describes the kernels' arguments to the device, once.
func (d *device) createLayouts() (err error) {
	k := &d.kernels
	k.Lock()
	defer k.Unlock()
	if k.layout != 0 {
		return nil
	}
	var bindings [maxBuffers]descriptorSetLayoutBinding
	for i := range bindings {
		bindings[i] = descriptorSetLayoutBinding{binding: uint32(i), descriptorType: storageBuffer, descriptorCount: 1, stageFlags: computeShader}
	}
	k.setLayout, err = d.create("vkCreateDescriptorSetLayout",
		&descriptorSetLayoutCreateInfo{sType: typeDescriptorSetLayout, bindingCount: maxBuffers, pBindings: &bindings[0]})
	if err != nil {
		return err
	}
	k.pipelines = map[variant]uintptr{}
	k.layout, err = d.create("vkCreatePipelineLayout", &pipelineLayoutCreateInfo{
		sType: typePipelineLayout, setLayoutCount: 1, pSetLayouts: &k.setLayout,
		pushConstantRangeCount: 1, pPushConstantRanges: &pushConstantRange{stageFlags: computeShader, size: maxNumbers * wordSize},
	})
	return err
}

// pipeline has the driver compile a variant, unless it has done so before.
func (d *device) pipeline(v variant) (uintptr, error) {
	k := &d.kernels
	k.Lock()
	defer k.Unlock()
	pipeline, ok := k.pipelines[v]
	if ok {
		return pipeline, nil
	}
	group := []uint32{uint32(v.group[0]), uint32(v.group[1])}
	entries := []specializationMapEntry{{constantID: 0, offset: 0, size: wordSize}, {constantID: 1, offset: wordSize, size: wordSize}}
	if err := d.Call("vkCreateComputePipelines", d.handle, nil, 1, &computePipelineCreateInfo{
		sType: typeComputePipeline, layout: k.layout,
		stage: pipelineShaderStageCreateInfo{
			sType: typePipelineShaderStage, stage: computeShader, module: v.module, pName: gpu.CString("main"),
			pSpecializationInfo: &specializationInfo{mapEntryCount: 2, pMapEntries: &entries[0], dataSize: 2 * wordSize, pData: unsafe.Pointer(&group[0])},
		},
	}, nil, &pipeline); err != nil {
		return 0, err
	}
	k.pipelines[v] = pipeline
	return pipeline, nil
}

func (s *stream) Launch(k gpu.Kernel, shape gpu.Shape, args ...any) error {
	var buffers []gpu.Buffer
	numbers := make([]uint32, 0, maxNumbers)
	for _, arg := range args {
		switch arg := arg.(type) {
		case gpu.Buffer:
			buffers = append(buffers, arg)
		case uint32:
			numbers = append(numbers, arg)
		}
	}
	pipeline, err := s.pipeline(variant{k.Handle, shape.Group})
	if err != nil {
		return err
	}
	set, err := s.descriptorSet(buffers)
	if err != nil {
		return err
	}
	return s.submit(func(commands uintptr) {
		s.do("vkCmdBindPipeline", commands, bindCompute, pipeline)
		s.do("vkCmdBindDescriptorSets", commands, bindCompute, s.kernels.layout, 0, 1, &set, 0, nil)
		s.do("vkCmdPushConstants", commands, s.kernels.layout, computeShader, 0, maxNumbers*wordSize, numbers[:maxNumbers])
		s.do("vkCmdDispatch", commands, shape.Groups[0], shape.Groups[1], 1)
	})
}

// descriptorSet binds the buffers of one launch, until the stream's next Wait.
func (s *stream) descriptorSet(buffers []gpu.Buffer) (uintptr, error) {
	pool, err := s.create("vkCreateDescriptorPool", &descriptorPoolCreateInfo{
		sType: typeDescriptorPool, maxSets: 1, poolSizeCount: 1, pPoolSizes: &descriptorPoolSize{type_: storageBuffer, descriptorCount: maxBuffers},
	})
	if err != nil {
		return 0, err
	}
	s.cleanups = append(s.cleanups, func() { s.destroy("vkDestroyDescriptorPool", pool) })
	var set uintptr
	if err := s.Call("vkAllocateDescriptorSets", s.handle, &descriptorSetAllocateInfo{
		sType: typeDescriptorSetAllocateInfo, descriptorPool: pool, descriptorSetCount: 1, pSetLayouts: &s.kernels.setLayout,
	}, &set); err != nil {
		return 0, err
	}
	writes := make([]writeDescriptorSet, len(buffers))
	for i, b := range buffers {
		writes[i] = writeDescriptorSet{
			sType: typeWriteDescriptorSet, dstSet: set, dstBinding: uint32(i), descriptorCount: 1, descriptorType: storageBuffer,
			pBufferInfo: &descriptorBufferInfo{buffer: b.Handle, range_: b.Size},
		}
	}
	s.do("vkUpdateDescriptorSets", s.handle, len(writes), writes, 0, nil)
	return set, nil
}
