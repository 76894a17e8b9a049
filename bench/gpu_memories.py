"""The gpu plugin beside unchecked kernels, on the memories other than `device`."""

from collections.abc import Iterator

from bench.gpu import first_gpu, sweep
from bench.harness import Bench, Row


def measure(bench: Bench) -> Iterator[Row]:
    for memory in ["fine", "pinned", "registered", "shared"]:
        yield from sweep(bench, first_gpu(), {"memory": memory}, bench.seconds / 200)
