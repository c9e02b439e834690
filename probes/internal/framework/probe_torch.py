def start(probe: Probe, torch: Any) -> Started:
    hip, cuda = getattr(torch.version, "hip", None), torch.version.cuda
    if hip or cuda:
        targets = getattr(torch._C, "_cuda_getArchFlags", lambda: "")() or ""
        probe.built(torch.__version__, "rocm" if hip else "cuda", f"{hip or cuda} {targets}")
        gpu: Optional[str] = "cuda"  # PyTorch calls AMD's GPUs that too.
    else:
        gpu = "xpu" if getattr(torch._C, "_has_xpu", False) else None
        probe.built(torch.__version__, gpu)
    device = gpu if DEVICE == "gpu" else "cpu"

    def run(operation: Any, inputs: list) -> list:
        result = operation(*[torch.tensor(x, dtype=torch.float32, device=device) for x in inputs])
        if result.device.type != device:
            probe.fell_back()
        return result.cpu().tolist()

    return run, {
        "reduce": lambda a, b: (a * b).sum(1),
        "matmul": torch.matmul,
        "conv": lambda a, f: torch.nn.functional.conv2d(a[None, None], f[None, None]),
        "fft": lambda x: torch.fft.fft(x),
        "solve": lambda a, b: torch.linalg.solve(a, b),
    }


main("torch", start)
