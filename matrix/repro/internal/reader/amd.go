package reader

// rocminfo lists CPUs as agents too; device tells them apart by name.
var rocminfo = []pattern{
	line(fromTool, "name:", `^name: +(?:amdgcn-amd-amdhsa--)?`+gfx, gfxArch),
	line(fromTool, "marketing name:", `marketing name: +(.+)`, device),
	line(fromForm, "rock module", `rock module version `+dotted+` is loaded`, anyDriver),
}

// rocmTools reads rocm-smi, amd-smi, hipconfig and the libraries' messages.
var rocmTools = []pattern{
	line(fromTool, "card series", `card series: +(.+)`, device),
	line(fromTool, "market_name", `market_name: +(.+)`, device),
	line(fromTool, "gfx", `(?:gfx version|target_graphics_version|gcnarchname|gpu arch|gpu_type)["']? *[:=] *["']?`+gfx, gfxArch),
	line(fromTool, "rocm version", `\| *rocm version: `+dotted, rocm),
	line(fromSentence, "radeon software", `radeon software(?: for linux)?(?: version)? (2\d\.\d+(?:\.\d+)?)\b`, amdDriver),
	// On Windows the driver has the number of its Adrenalin release, and a longer one of its own.
	line(fromForm, "", `(?:adrenalin(?: edition)?|amd software)(?: version| driver)?[ :v]+(2\d\.\d\d?\.\d+)\b`, amdDriver),
	line(fromSentence, ".0.", `\b(3\d\.0\.[12]\d{4}\.\d{1,5})\b`, amdDriver),
	line(fromTool, "hip version", `^hip version *: *`+dotted, rocm),
}
