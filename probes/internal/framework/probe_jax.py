import importlib.util
import pkgutil

# JAX would otherwise take three quarters of a GPU that others may be using.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def start(probe: Probe, jax: Any) -> Started:
    import jax.numpy as jnp
    import jaxlib

    # GPU support is a plugin. In old releases it was a part of jaxlib.
    plugins = importlib.util.find_spec("jax_plugins")
    parts = [m.name for m in pkgutil.iter_modules(plugins.submodule_search_locations)] if plugins else []
    parts += [jaxlib.__version__.partition("+")[2]]
    kinds = [(kind, part) for word, kind in [("cuda", "cuda"), ("rocm", "rocm"), ("intel", "xpu"), ("oneapi", "xpu")] for part in parts if word in part]
    device = jax.devices("cpu")[0] if DEVICE == "cpu" else None
    probe.built(jax.__version__, *next((k for k in kinds if k[0] == WANTED), kinds[0] if kinds else (None,)))
    # This is the device that a program gets if it asks for none.
    device = device or jax.devices()[0]
    if DEVICE == "gpu" and device.platform == "cpu":
        probe.fell_back()

    def run(operation: Any, inputs: list) -> list:
        with jax.default_device(device):
            result = jax.jit(operation)(*[jnp.array(x, dtype=jnp.float32) for x in inputs])
        if result.devices() != {device}:
            probe.fell_back()
        return result.tolist()

    return run, {
        "reduce": lambda a, b: (a * b).sum(1),
        "matmul": jnp.matmul,
        "conv": lambda a, f: jax.lax.conv(a[None, None], f[None, None], (1, 1), "VALID"),
        "fft": jnp.fft.fft,
        "solve": jnp.linalg.solve,
    }


main("jax", start)
