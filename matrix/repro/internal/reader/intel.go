package reader

import "github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"

// clinfo has no colons, except in AMD's own version of it.
var clinfo = []pattern{
	line(fromTool, "name", `(?:^|: )(?:device name|device board name \(amd\)|board name):? {2,}(.+)`, device),
	line(fromTool, "device #", `device #\d+: (.+)`, device),
	line(fromTool, "device name", `^device name {2,}`+gfx, gfxArch),
	line(fromTool, "driver version  ", `^driver version {2,}`+dotted, func(s position, text string) {
		intelDriver(s, text)
		nvidiaDriver(s, text)
	}),
	line(fromTool, "(nv)", `compute capability \(nv\) +`+dotted, capability),
}

// syclLS reads the GPUs of sycl-ls, in its old and new layouts. The version in
// brackets is the driver's; on a CPU's line it is another runtime's.
var syclLS = []pattern{
	line(fromTool, ":gpu", `^\[\w+:gpu(?::\d+\]|\]\[\w+:\d+\]) [^,]+, (.+?)(?: opencl \d| \d+\.\d| gfx|$)`, device),
	line(fromTool, ":gpu", `^\[opencl:gpu.*\[`+dotted+`\]`, intelDriver),
	line(fromForm, "zero:gpu", `^\[\w*level_zero:gpu.*intel.*\[(1\.\d+\.\d+(?:\.\d+)?)[\]+]`, func(s position, text string) {
		s.add(Claim{Key: Driver, Value: text, vendor: names.Intel})
	}),
	line(fromTool, "cuda:gpu", `^\[\w*cuda:gpu.* (\d+\.\d) \[cuda `+dotted, capability, driverCUDA),
}

var oneAPITools = []pattern{
	line(fromTool, "compiler", `oneapi dpc\+\+(?:/c\+\+)? compiler `+dotted, oneAPI),
	line(fromForm, "intel-opencl", `intel-opencl(?:-icd\D{1,40}?(?:64)? *|_)`+dotted, intelDriver),
	line(fromForm, "compute", `(?:compute[- ]runtime|neo)\D{1,12}`+dotted, intelDriver),
}
