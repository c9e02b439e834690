package reader

import "github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"

// vulkan reads vulkaninfo and the device lines of ggml and wgpu.
var vulkan = []pattern{
	line(fromTool, "devicename", `^devicename += ([^(]+)`, device),
	line(fromTool, "ggml_vulkan", `ggml_vulkan: \d+ = ([^(|]+)`, device),
	line(fromTool, "adapterinfo", `adapterinfo \{ name: "([^"(]+)`, device),
	line(fromTool, "direct3d12", `microsoft direct3d12 \((.+?)(?:\)(?:$|[" ])|\(tm\))`, func(s position, text string) {
		// Only WSL's driver puts its own name around the GPU's.
		device(s, text)
		platform(wsl)(s, "")
	}),
	line(fromTool, "driver", `^driverinfo += (\d{3}\.[\d.]*\d)$|driver: "nvidia", driver_info: "`+dotted, nvidiaDriver, nvidiaDriver),
	line(fromTool, "driver", `driver_?info\W+(2\d\.\d\d?\.\d+) \((?:amd proprietary|llpc)`, amdDriver),
	line(fromForm, "mesa", `\bmesa(?:-vulkan-drivers\S*| version| driver)?[ :]+(?:\d:)?([12]\d\.\d(?:\.\d+)?)\b`, mesaDriver),
}

func amdDriver(s position, text string) { s.add(Claim{Key: Driver, Value: text, vendor: names.AMD}) }

// mesaDriver leaves the vendor open, since Mesa drives both AMD's and Intel's GPUs.
func mesaDriver(s position, text string) { s.add(Claim{Key: Driver, Value: text}) }
