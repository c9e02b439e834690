PROVIDERS = [
    ("cuda", "CUDAExecutionProvider", {}),
    ("rocm", "MIGraphXExecutionProvider", {}),
    ("rocm", "ROCMExecutionProvider", {}),
    ("xpu", "OpenVINOExecutionProvider", {"device_type": "GPU"}),
]


# The models are written here as protocol buffers, since the package onnx may
# not be installed. The numbers are those of the fields in onnx.proto.
def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)


def field(number: int, value: Any) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def node(operator: str, inputs: str, output: str, axes: Optional[int] = None) -> bytes:
    attribute = field(5, field(1, "axes") + field(8, axes) + field(20, 7)) if axes else b""  # 7 is INTS.
    return field(1, b"".join(field(1, name) for name in inputs) + field(2, output) + field(4, operator) + attribute)


def tensor(name: str, shape: Tuple[int, ...] = ()) -> bytes:
    dimensions = field(2, b"".join(field(1, field(1, n)) for n in shape)) if shape else b""
    return field(1, name) + field(2, field(1, field(1, 1) + dimensions))  # 1 is FLOAT.


def model(nodes: bytes, feeds: Dict[str, Any]) -> bytes:
    graph = nodes + field(2, "probe") + b"".join(field(11, tensor(name, x.shape)) for name, x in feeds.items()) + field(12, tensor("y"))
    return field(1, 7) + field(7, graph) + field(8, field(2, 12))  # IR version 7 and operator set 12.


def start(probe: Probe, ort: Any) -> Started:
    import numpy

    built = [p for p in PROVIDERS if p[1] in ort.get_available_providers()]
    kind, provider, settings = next((p for p in built if p[0] == WANTED), built[0] if built else (None, "", {}))
    probe.built(ort.__version__, kind, provider)
    options = ort.SessionOptions()
    if DEVICE == "cpu":
        provider, settings = "CPUExecutionProvider", {}
    else:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def run(operation: Any, inputs: list) -> list:
        nodes, leading = operation
        feeds = {name: numpy.array(x, dtype=numpy.float32, ndmin=2 + leading) for name, x in zip("ab", inputs)}
        try:
            session = ort.InferenceSession(model(nodes, feeds), options, providers=[(provider, settings)])
        except Exception as error:
            if "CPU EP" not in str(error):
                raise
            print(error, flush=True)
            probe.fell_back()
        session.disable_fallback()
        if session.get_providers()[0] != provider:
            probe.fell_back()
        return session.run(None, feeds)[0].tolist()

    # Each is the nodes of a model, and how many dimensions come before the rows.
    return run, {
        "reduce": (node("Mul", "ab", "c") + node("ReduceSum", "c", "y", axes=1), 0),
        "matmul": (node("MatMul", "ab", "y"), 0),
        "conv": (node("Conv", "ab", "y"), 2),
    }


main("onnxruntime", start)
