package reader

import "github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"

// vulkan reads vulkaninfo and the device lines of ggml and wgpu.
var vulkan = []pattern{
	line(printed, "devicename", `^devicename += ([^(]+)`, device),
	line(printed, "ggml_vulkan", `ggml_vulkan: \d+ = ([^(|]+)`, device),
	line(printed, "adapterinfo", `adapterinfo \{ name: "([^"(]+)`, device),
	line(printed, "direct3d12", `microsoft direct3d12 \((.+?)(?:\)(?:$|[" ])|\(tm\))`, func(s spot, text string) {
		// Only WSL's driver puts its own name around the GPU's.
		device(s, text)
		platform(wsl)(s, "")
	}),
	line(printed, "driver", `^driverinfo += (\d{3}\.[\d.]*\d)$|driver: "nvidia", driver_info: "`+dotted, nvidiaDriver, nvidiaDriver),
	line(printed, "driver", `driver_?info\W+(2\d\.\d\d?\.\d+) \((?:amd proprietary|llpc)`, amdDriver),
	line(filledIn, "mesa", `\bmesa(?:-vulkan-drivers\S*| version| driver)?[ :]+(?:\d:)?([12]\d\.\d(?:\.\d+)?)\b`, mesaDriver),
}

func amdDriver(s spot, text string) { s.add(Claim{Key: Driver, Value: text, vendor: names.AMD}) }

// mesaDriver leaves the vendor open, since Mesa drives both AMD's and Intel's GPUs.
func mesaDriver(s spot, text string) { s.add(Claim{Key: Driver, Value: text}) }
