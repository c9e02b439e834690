package reader

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// nvidiaSMI reads the table, -L, -q and --version. The number after
// "NVIDIA-SMI" is the tool's own, and "CUDA Version" is the driver's maximum.
var nvidiaSMI = []pattern{
	line(fromTool, "nvidia-smi", `nvidia-smi +[\d.]+ +(?:driver|kmd) version *: *`+dotted, nvidiaDriver),
	line(fromTool, "version", `(?:driver|kmd) version *: *`+dotted+`[ |]+cuda (?:umd )?version *: *`+dotted, nvidiaDriver, driverCUDA),
	line(fromTool, "md version", `^(?:kmd version *: *`+dotted+`|cuda umd version *: *`+dotted+`)`, nvidiaDriver, driverCUDA),
	line(fromTool, "version  ", `^(?:driver version {2,}: `+dotted+`|cuda version {2,}: `+dotted+`$)`, nvidiaDriver, belowDriver),
	line(fromForm, "cuda version: ", `cuda version: `+dotted+`$`, func(s position, text string) {
		// The header's own words, in its order, copied to two lines.
		if strings.Contains(s.line.Text, "CUDA Version: ") && driverLine().MatchString(s.collector.before(s.line)) {
			driverCUDA(s, text)
		}
	}),
	line(fromTool, "|", `^\| +\d+ +(\S.*?) +(?:on|off|wddm|tcc|mcdm|n/a) *\|`, device),
	line(fromTool, "(uuid", `gpu \d+: (.+?) \(uuid`, device),
	line(fromTool, "product name", `^product name +: (.+)`, device),
}

var driverLine = lazy.Regexp(`(?:^|: )driver version: \d{3}\.[\d.]+$`)

// belowDriver takes a CUDA version that is aligned with the driver's above it.
func belowDriver(s position, text string) {
	if above := s.collector.before(s.line); strings.HasPrefix(above, "driver version  ") || strings.HasPrefix(above, "nvrm version") {
		driverCUDA(s, text)
	}
}

var (
	queryFlag     = lazy.Regexp(`--query-gpu[= ]([\w.,]+)`)
	queryHeader   = lazy.Regexp(`^(?:(?:index|name|driver_version|compute_cap|uuid|\w+\.[\w.]+(?: \[\S+\])?)(?:, ?|$))+$`)
	queryHandlers = map[string]handler{"name": device, "gpu_name": device, "driver_version": nvidiaDriver, "compute_cap": capability}
)

// readSMIQuery reads nvidia-smi's CSV, by its header or by the command.
func readSMIQuery(s *collector, lines []paste.Line) {
	columns := lines[0].Lower
	if m := queryFlag().FindStringSubmatch(columns); m != nil {
		columns = m[1]
	} else if !queryHeader().MatchString(columns) {
		return
	}
	for _, row := range following(lines, 1) {
		values := strings.Split(row.Lower, ",")
		for i, column := range strings.Split(columns, ",") {
			if handler := queryHandlers[strings.TrimSpace(column)]; handler != nil && i < len(values) {
				handler(s.at(row, 0, fromTool), strings.TrimSpace(values[i]))
			}
		}
	}
}

var nvcc = []pattern{
	line(fromTool, "compilation tools", `cuda compilation tools, release `+dotted, cuda),
	line(fromTool, "build cuda_", `build cuda_(\d+\.\d+)`, cuda),
	line(fromForm, "cuda", `(?:cuda compiler identification is nvidia |found cuda(?:toolkit)?: .*version ")`+dotted, cuda),
}

var deviceQuery = []pattern{
	line(fromTool, "device", `^(?:gpu )?device \d+: "(.+?)"`, device),
	line(fromTool, "runtime version", `cuda driver version / runtime version:? +`+dotted+` / `+dotted, driverCUDA, cuda),
	line(fromTool, "major/minor", `capability major/minor version number: +`+dotted, capability),
}

// kernelModule reads /proc/driver/nvidia and the module's messages. The loaded
// module is the driver, whatever version the libraries have.
var kernelModule = []pattern{
	line(fromProgram, "kernel module", `nvidia unix (?:\w+ )*?kernel module(?: for \w+)? +`+dotted, nvidiaDriver),
	line(fromProgram, "kernel module", `kernel module has the version `+dotted, nvidiaDriver),
	line(fromTool, "nvidia", `(nvidia unix|/proc/driver/nvidia/(?:version$|gpus))`, platform(linux)),
}

// containerCLI reads `nvidia-container-cli info`.
var containerCLI = []pattern{
	line(fromTool, "nvrm version", `^nvrm version: +`+dotted, nvidiaDriver),
	line(fromTool, "cuda version", `^cuda version: +`+dotted+`$`, func(s position, text string) {
		if strings.HasPrefix(s.collector.before(s.line), "nvrm version:  ") {
			driverCUDA(s, text)
		}
	}),
	line(fromTool, "model:", `^model: {2,}(.+)`, device),
	line(fromTool, "architecture:", `^architecture: +(\d+\.\d)$`, capability),
}
