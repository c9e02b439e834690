package spirv

var opcodes = map[string]uint32{
	"OpSource": 3, "OpName": 5, "OpMemoryModel": 14, "OpEntryPoint": 15, "OpCapability": 17, "OpDecorate": 71,
	"OpExecutionMode": 16, "OpMemberDecorate": 72,

	"OpTypeVoid": 19, "OpTypeBool": 20, "OpTypeInt": 21, "OpTypeVector": 23, "OpTypeArray": 28,
	"OpTypeStruct": 30, "OpTypePointer": 32, "OpTypeFunction": 33, "OpConstant": 43,
	"OpTypeRuntimeArray": 29, "OpSpecConstant": 50, "OpSpecConstantComposite": 51,

	"OpFunction": 54, "OpFunctionParameter": 55, "OpFunctionEnd": 56, "OpFunctionCall": 57,
	"OpPhi": 245, "OpLabel": 248, "OpBranch": 249, "OpBranchConditional": 250, "OpReturn": 253, "OpReturnValue": 254,
	"OpLoopMerge": 246, "OpSelectionMerge": 247,

	"OpVariable": 59, "OpLoad": 61, "OpStore": 62, "OpAccessChain": 65, "OpInBoundsPtrAccessChain": 70, "OpControlBarrier": 224,

	"OpCompositeExtract": 81, "OpUConvert": 113, "OpConvertPtrToU": 117, "OpSelect": 169,
	"OpIAdd": 128, "OpISub": 130, "OpIMul": 132, "OpLogicalAnd": 167, "OpULessThan": 176, "OpShiftRightLogical": 194,
}

// enumerants can be one table because no name here has two values.
var enumerants = map[string]uint32{
	// Capabilities. Kernel is also the execution model.
	"Shader": 1, "Addresses": 4, "Linkage": 5, "Kernel": 6, "Int64": 11, "Int16": 22, "Int8": 39,
	// The addressing model, the memory model and the source language.
	"Physical64": 2, "OpenCL": 2, "OpenCL_C": 3,
	"Logical": 0, "GLSL450": 1,
	// The execution model and mode of a compute shader.
	"GLCompute": 5, "LocalSize": 17,
	// Storage classes.
	"Input": 1, "Uniform": 2, "PushConstant": 9, "Workgroup": 4, "CrossWorkgroup": 5,
	// Decorations and their operands.
	"BuiltIn": 11, "Constant": 22, "LinkageAttributes": 41, "Alignment": 44, "Import": 1,
	"SpecId": 1, "Block": 2, "BufferBlock": 3, "ArrayStride": 6, "Aliased": 20, "Binding": 33, "DescriptorSet": 34, "Offset": 35,
	"WorkgroupSize": 25, "WorkgroupId": 26, "LocalInvocationId": 27, "GlobalInvocationId": 28,
	// Function control and memory access.
	"None": 0, "Aligned": 2,
}
