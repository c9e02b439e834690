# This is the start of every framework's probe. It must run on Python 3.6, and
# imports nothing that is not in the standard library.
import cmath
import importlib
import json
import os
import sys
import traceback
from typing import Any, Callable, Dict, List, Optional, Tuple

Matrix = List[List[float]]
# What a framework's start returns: run(operation, inputs), and the operations by name.
Started = Tuple[Callable[[Any, list], list], Dict[str, Any]]

BACKEND, DEVICE = sys.argv[1:]
# The kind of build that the back end calls for. Any GPU will do for the others.
WANTED = {"cuda": "cuda", "hip": "rocm", "levelzero": "xpu", "sycl": "xpu"}.get(BACKEND)

NOTES = os.fdopen(3, "w")
os.set_inheritable(3, False)


def note(**fields: Any) -> None:
    NOTES.write(json.dumps(fields) + "\n")
    NOTES.flush()


class Verdict(Exception):
    def __init__(self, status: str, reason: str, cause: str = "") -> None:
        self.status, self.reason, self.cause = status, reason, cause


class Probe:
    """What is known so far: the build under test, and the step in flight."""

    build = call = ""

    def step(self, call: str) -> None:
        self.call = call
        note(call=call)

    def built(self, version: str, kind: Optional[str], detail: str = "") -> None:
        """Records the build. kind is cuda, rocm, xpu, or None for the CPU alone."""
        target = f"{kind} {detail}".strip() if kind else "the CPU only"
        self.build += f" {version}, built for {target}"
        print(self.build, flush=True)
        if DEVICE == "gpu" and not kind:
            raise Verdict("fail", "it cannot use a GPU", "cpu-only-build")
        if DEVICE == "gpu" and WANTED and kind != WANTED:
            raise Verdict("fail", "it cannot use the back end " + BACKEND, "cpu-only-build")

    def fell_back(self) -> None:
        # The cause is left to the search of the output, in which the framework's
        # own account of what went wrong outranks this line.
        print("The framework is falling back to CPU.", flush=True)
        raise Verdict("fail", "it does not run on the cell's GPU")


# The inputs are small whole numbers, which every precision of a GPU holds exactly.
def grid(rows: int, columns: int, seed: int) -> Matrix:
    return [[float((i * i * seed + j * 5 + i * j) % 7 - 3) for j in range(columns)] for i in range(rows)]


def product(a: Matrix, b: Matrix) -> Matrix:
    return [[sum(x * y for x, y in zip(row, column)) for column in zip(*b)] for row in a]


A, B, FILTER = grid(33, 33, 1), grid(33, 33, 2), grid(3, 3, 3)
# A heavy diagonal keeps the system of equations well conditioned.
SYSTEM = [[x + 128 * (i == j) for j, x in enumerate(row)] for i, row in enumerate(A)]

# Each operation has its inputs, and the result as plain Python works it out.
OPERATIONS: Dict[str, Tuple[list, list]] = {
    # The sums of the rows of a * b, which the framework's own kernels compute.
    "reduce": ([A, B], [sum(x * y for x, y in zip(a, b)) for a, b in zip(A, B)]),
    "matmul": ([A, B], product(A, B)),
    "conv": (
        [A, FILTER],
        [[sum(A[i + u][j + v] * FILTER[u][v] for u in range(3) for v in range(3)) for j in range(31)] for i in range(31)],
    ),
    "fft": ([A[2]], [sum(x * cmath.exp(-2j * cmath.pi * k * n / 33) for n, x in enumerate(A[2])) for k in range(33)]),
    "solve": ([SYSTEM, product(SYSTEM, B)], B),
}


def flat(values: Any) -> list:
    return [x for item in values for x in flat(item)] if isinstance(values, list) else [values]


def compare(name: str, got: list, want: list) -> None:
    got, want = flat(got), flat(want)
    if len(got) != len(want):
        raise Verdict("fail", f"{name} gave {len(got)} values, want {len(want)}", "wrong-result")
    for i, (x, y) in enumerate(zip(got, want)):
        if not abs(x - y) <= 0.05:  # Written so that NaN fails too.
            raise Verdict("fail", f"{name} gave {x!r} at index {i}, want {y!r}", "wrong-result")


def check(probe: Probe, module: str, start: Callable[[Probe, Any], Started]) -> None:
    probe.step("import " + module)
    try:
        framework = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        framework = None
    # Any folder of that name can be imported, but it has no file.
    if not getattr(framework, "__file__", None):
        raise Verdict("error", "it is not installed for " + sys.executable)
    probe.step("starting " + module)
    run, operations = start(probe, framework)
    for name, operation in operations.items():
        inputs, want = OPERATIONS[name]
        probe.step(f"{module}'s {name}")
        compare(name, run(operation, inputs), want)
        print(name + ": right", flush=True)


def main(module: str, start: Callable[[Probe, Any], Started]) -> None:
    """Runs a probe. start(probe, framework) opens the device and returns
    run(operation, inputs), which gives the result as lists, and the operations."""
    probe = Probe()
    probe.build = module
    try:
        check(probe, module, start)
        verdict = {"status": "pass", "reason": probe.build}
    except Verdict as v:
        verdict = {"status": v.status, "reason": probe.build + ": " + v.reason, "cause": v.cause}
    except Exception as error:  # noqa: BLE001 - whatever the framework raises is its failure.
        traceback.print_exc()
        message = " ".join(str(error).split())[:300]
        verdict = {"status": "fail", "reason": f"{probe.build}: {type(error).__name__}: {message}", "call": probe.call}
    print("{status}: {reason}".format(**verdict), flush=True)
    note(call="", verdict=verdict)
    os._exit(0)  # A fault in teardown is for the stream probes to find.
