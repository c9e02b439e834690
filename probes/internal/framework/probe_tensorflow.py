# TensorFlow would otherwise take all of a GPU that others may be using.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def start(probe: Probe, tf: Any) -> Started:
    info = tf.sysconfig.get_build_info()
    if tf.test.is_built_with_rocm():
        probe.built(tf.__version__, "rocm")
    elif tf.test.is_built_with_cuda():
        probe.built(tf.__version__, "cuda", "{}, cuDNN {}".format(info.get("cuda_version"), info.get("cudnn_version")))
    else:
        # Intel's GPUs come by a plugin for the CPU build.
        probe.built(tf.__version__, "xpu" if tf.config.list_physical_devices("XPU") else None)
    kind = "CPU" if DEVICE == "cpu" else "GPU" if tf.test.is_built_with_gpu_support() else "XPU"
    if not tf.config.list_physical_devices(kind):
        probe.fell_back()
    tf.config.set_soft_device_placement(False)

    def run(operation: Any, inputs: list) -> list:
        with tf.device(f"/{kind}:0"):
            result = operation(*[tf.constant(x, dtype=tf.float32) for x in inputs])
        if f":{kind}:" not in result.device:
            probe.fell_back()
        return result.numpy().tolist()

    return run, {
        "reduce": lambda a, b: tf.reduce_sum(a * b, 1),
        "matmul": tf.matmul,
        "conv": lambda a, f: tf.nn.conv2d(tf.reshape(a, [1, 33, 33, 1]), tf.reshape(f, [3, 3, 1, 1]), 1, "VALID"),
        "fft": lambda x: tf.signal.fft(tf.complex(x, tf.zeros_like(x))),
        "solve": tf.linalg.solve,
    }


main("tensorflow", start)
