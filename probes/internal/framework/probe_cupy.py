def start(probe: Probe, cupy: Any) -> Started:
    build = cupy.cuda.driver.get_build_version()
    if cupy.cuda.runtime.is_hip:
        probe.built(cupy.__version__, "rocm", f"(HIP {build})")
    else:
        probe.built(cupy.__version__, "cuda", f"{build // 1000}.{build % 1000 // 10}")
    if DEVICE == "cpu":
        raise Verdict("unsupported", "it has no CPU device")

    def run(operation: Any, inputs: list) -> list:
        return operation(*[cupy.array(x, dtype=cupy.float32) for x in inputs]).get().tolist()

    return run, {
        "reduce": lambda a, b: (a * b).sum(1),
        "matmul": cupy.matmul,
        "fft": cupy.fft.fft,
        "solve": cupy.linalg.solve,
    }


main("cupy", start)
