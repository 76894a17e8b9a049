"""The gpu plugin beside unchecked kernels, on the memories other than `device`."""

from collections.abc import Iterator

from bench.gpu import OTHER_MEMORIES, first_gpu, sweep
from bench.harness import Bench, Row


def measure(bench: Bench) -> Iterator[Row]:
    for memory in OTHER_MEMORIES:
        yield from sweep(bench, first_gpu(), {"memory": memory}, bench.seconds / 200, again=4)
