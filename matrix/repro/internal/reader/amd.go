package reader

// rocminfo lists CPUs as agents too; device tells them apart by name.
var rocminfo = []pattern{
	line(printed, "name:", `^name: +(?:amdgcn-amd-amdhsa--)?`+gfx, gfxArch),
	line(printed, "marketing name:", `marketing name: +(.+)`, device),
	line(filledIn, "rock module", `rock module version `+dotted+` is loaded`, anyDriver),
}

// rocmTools reads rocm-smi, amd-smi, hipconfig and the libraries' messages.
var rocmTools = []pattern{
	line(printed, "card series", `card series: +(.+)`, device),
	line(printed, "market_name", `market_name: +(.+)`, device),
	line(printed, "gfx", `(?:gfx version|target_graphics_version|gcnarchname|gpu arch|gpu_type)["']? *[:=] *["']?`+gfx, gfxArch),
	line(printed, "rocm version", `\| *rocm version: `+dotted, rocm),
	line(said, "radeon software", `radeon software(?: for linux)?(?: version)? (2\d\.\d+(?:\.\d+)?)\b`, amdDriver),
	// On Windows the driver has the number of its Adrenalin release, and a longer one of its own.
	line(filledIn, "", `(?:adrenalin(?: edition)?|amd software)(?: version| driver)?[ :v]+(2\d\.\d\d?\.\d+)\b`, amdDriver),
	line(said, ".0.", `\b(3\d\.0\.[12]\d{4}\.\d{1,5})\b`, amdDriver),
	line(printed, "hip version", `^hip version *: *`+dotted, rocm),
}
