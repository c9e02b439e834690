package reader

import "strings"

// collectEnv reads PyTorch's collect_env and its warnings. A wheel brings its
// own toolkit, which therefore wins over the nvcc that is installed.
var collectEnv = []pattern{
	line(fromProgram, "used to build", `^(?:cuda used to build \w+ *: *`+dotted+`|rocm used to build \w+ *: *`+dotted+`)`, cuda, rocm),
	line(fromTool, "runtime version", `^(?:cuda runtime version *: *`+number+`|hip runtime version *: *`+dotted+`)`, cuda, rocm),
	line(fromTool, "gpu", `^(?:gpu models and configuration *: *)?gpu \d+: ([^(]+)$`, device),
	line(fromTool, "gpu models", `^gpu models and configuration *: *([^(:]+?)(?:nogcnarch\w+| \(gfx.*)$`, device),
	line(fromTool, "nvidia driver version", `^nvidia driver version *: *`+dotted, nvidiaDriver),
	line(fromTool, "found version", `too old \(found version (\d+)\)`, driverCUDA),
	line(fromProgram, "with cuda capability", `(?:^|: )((?:nvidia|geforce|tesla|quadro)[\w -]+?) with cuda capability sm_(\d+)`, device, capability),
	line(fromTool, "deviceproperties", `deviceproperties\(name='(.+?)'`, device),
	line(fromTool, "among gpus", `compute capability among gpus detected: `+dotted, capability),
	line(fromTool, "major", `\bmajor[=:] ?(\d+,? minor[=:] ?\d)\b`, capability),
}

// cudaJL reads CUDA.versioninfo() in its three layouts.
var cudaJL = []pattern{
	line(fromProgram, "installation", `^(?:cuda )?(?:runtime|toolkit) `+dotted+`, \w+ installation`, cuda),
	line(fromTool, "cuda driver", `^cuda driver (\d\d?\.\d+)(?:\.\d+)?$`, driverCUDA),
	line(fromTool, "driver", `^(?:nvidia )?driver `+dotted+`(?:,? for (?:cuda )?`+dotted+`|, originally .*|$)`, nvidiaDriver, driverCUDA),
	line(fromTool, "(sm_", `^\d+: (.+) \(sm_(\d+)`, device, capability),
	line(fromTool, "yours is for", `yours is for cuda `+dotted, driverCUDA),
}

// amdgpuJL reads AMDGPU.versioninfo(). ROCm's version is that of HIP: the other
// libraries have numbers of their own.
var amdgpuJL = []pattern{
	line(fromTool, "hip", `[│|] +hip +[│|] +`+dotted, rocm),
	line(fromTool, "gfx", `^[│|] +\d+ [│|] +([^│|]+?) [│|] +`+gfx, device, gfxArch),
	line(fromTool, "hipdevice", `hipdevice\(name="(.+?)"`, device),
}

// jax joins a device's name and its count with a hyphen.
var jax = []pattern{
	line(fromTool, "device info", `^device info: (.+)-\d+, \d+ local`, device),
}

// cupy reads cupy.show_config() and `numba -s`, whose "driver version" is the
// driver's CUDA maximum.
var cupy = []pattern{
	line(fromTool, "cuda driver version", `cuda driver version *[:=] *(\d{4,5}|\d\d?\.\d)\b`, driverCUDA),
	line(fromForm, "cuda build version", `^cuda build version *: *(\d+)`, cuda),
	line(fromTool, "device", `^device \d+ name *: *(.+)`, device),
}

// tensorflow reads the logs of TensorFlow and XLA.
var tensorflow = []pattern{
	line(fromTool, "name: ", `(?:device: \d+, |^|:\d\d\.\d )name: ([^,]+?)(?:, pci bus| computecapability| major:)`, device),
	line(fromTool, "kernel", `kernel (?:reported version is:|version) (\d{3}\.[\d.]*\d)`, nvidiaDriver),
}

// llama reads the logs of llama.cpp and Ollama.
var llama = []pattern{
	line(fromTool, "device ", `\bdevice \d+: ([^,]+), (?:compute capability|gfx)`, device),
	line(fromTool, "inference compute", `inference compute.* (?:name|description)="(.+?)"`, device),
	line(fromTool, "library=cuda", `library=cuda .*compute=(\d+\.\d) .*driver=`+dotted, capability, driverCUDA),
	// Ollama lists its variables whether they are set or not.
	line(fromTool, `env="map[`, `[\[ ]((?:\w+_visible_devices|hsa_override_gfx_version):[^ \]]+)`, func(s position, text string) {
		name, value, _ := strings.Cut(s.line.Text[s.offset:s.offset+len(text)], ":")
		variable(s, name, value)
	}),
	line(fromTool, "mib", `\b(?:cuda|rocm|sycl)\d+(?:: | \()(.+?)(?: \(\d+ mib|\) - \d+ mib)`, device),
}

var nccl = []pattern{
	line(fromTool, "cudadriverversion", `cudadriverversion (\d+)`, driverCUDA),
}

// packages reads the toolkit out of the names of wheels and packages.
var packages = []pattern{
	line(fromPackage, "cu", `(?:\d\+|whl/(?:nightly/)?|[ (])cu(\d{2,3})(?:\b|torch)`, func(s position, digits string) {
		// "cu12" is a major version alone, and "cu92" is 9.2.
		if len(digits) == 3 || !strings.HasPrefix(digits, "1") {
			cudaSuffix(s, digits)
		}
	}),
	line(fromPackage, "cuda", `(?:\d\+|py[\d.]+_)cuda(\d+\.\d)`, cuda),
	line(fromPackage, "cuda", `(?:cupy-cuda|\d\+cuda|bitsandbytes_cuda)(\d{3})\b`, cudaSuffix),
	line(fromPackage, "cuda", `\b(?:cudatoolkit|pytorch-cuda|cuda-version|cuda-toolkit|nvidia-cuda-runtime(?:-cu\d+)?)[ =]+`+dotted, cuda),
	line(fromPackage, "cuda", `(?:^|[ /])cuda(?:-toolkit|-runtime|-cudart|-nvcc|-repo-[a-z-]+\d*)?-(\d\d-\d)\b`, func(s position, text string) {
		cuda(s, strings.Replace(text, "-", ".", 1))
	}),
	line(inPassing, "+cuda", `\d\+cuda(1\d)\.cudnn`, cuda),
	line(fromPackage, "rocm", `(?:\d\+|whl/(?:nightly/)?)rocm`+dotted, rocm),
	line(fromPackage, "-rt", `\b(?:dpcpp-cpp|intel-sycl)-rt[ =]+`+dotted, oneAPI),
	line(fromPackage, "rocm-", `\brocm-(?:core|libs|dev|hip-sdk|hip-runtime)[ =/-]+`+dotted, rocm),
	line(fromPackage, "nvidia-", `\bnvidia-(?:driver|dkms|utils|open|kmod)[a-z-]*?[- :]+(\d{3}(?:\.\d+){0,2})\b`, nvidiaDriver),
	line(fromPackage, "nvidia", `^[ih]i +\S*nvidia\S* +(\d{3}(?:\.\d+){1,2})-`, nvidiaDriver),
}

// installers reads the names of what the vendors' guides have people download.
var installers = []pattern{
	line(fromSentence-1, "amdgpu-install", `amdgpu-install[_/-](\d\.\d+)`, rocm),
	line(fromSentence-1, "rocm/", `/rocm/(?:apt|manylinux/rocm-rel)[/-]`+dotted, rocm),
	line(fromSentence-1, "nvidia-linux-", `nvidia-linux-\w+-`+dotted+`\.run`, nvidiaDriver),
	line(fromSentence-1, "kit", `(?:basekit|hpckit|oneapi-base-toolkit)[_p-]+(20\d\d\.\d+)`, oneAPI),
}

// installPaths also reads the names of environment modules.
var installPaths = []pattern{
	line(fromSentence, "/", `(?:^| )(?:cuda(?:toolkit)?/`+dotted+`|rocm/`+dotted+`|oneapi/`+dotted+`)`, cuda, rocm, oneAPI),
	line(inPassing, "cuda", `(?:/cuda[-/]|\\cuda\\v)(\d+\.\d+)`, cuda),
	line(inPassing, "cu1", `[a-z][_-]cu(1[0-3]\d)[_/\\]`, cudaSuffix),
	line(inPassing, "rocm", `[/-]rocm[-/]`+dotted, rocm),
	line(inPassing, "rocm\\", `\\rocm\\`+dotted, rocm),
	line(inPassing, "oneapi", `oneapi[/\\](?:compiler[/\\]|mkl[/\\])?(20\d\d\.\d+)`, oneAPI),
}
