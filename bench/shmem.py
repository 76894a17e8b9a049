"""The shmem plugin beside the same work unchecked, and beside a plain copy."""

import json
from collections.abc import Iterator

from bench.harness import TREE, Bench, Json, Row, each_typical, output_of, parts_here, typical

MIB = 1 << 20
COPIES = ("put", "get")
WAYS_TO_WRITE = ("memset", "cached", "streamed")
TURNS = 7
LARGE_TURNS = 15  # In a virtual machine, the rate of memory changes from one process to the next.
GPU_TURNS = 3  # Its rates are steady.

Rates = dict[str, float]


def product(bench: Bench, parts: list[str], seconds: float, matrix: Json) -> Json:
    """The one case of `matrix` that runs on all of `parts`."""
    report = bench.run({"plugin": "shmem", "parts": parts, "matrix": matrix}, seconds)
    case: Json = max(report["cases"], key=lambda case: len(case["parts"]))
    return case


def in_two_ranks(*arguments: object) -> Rates:
    launcher = TREE / "lib/atomburn/libexec/mpiexec.hydra"
    rates: Rates = json.loads(output_of(launcher, "-n", 2, TREE / "bin/shmem_baseline", *arguments))
    return rates


def copy_turn(bench: Bench, parts: list[str], seconds: float, matrix: Json) -> Rates:
    # The baseline warms up before it counts, so it needs less time.
    rates = in_two_ranks(matrix["heap"], matrix["bytes"], seconds / 4)
    for test in COPIES:
        case = product(bench, parts, seconds, matrix | {"test": test})
        rates[test] = case["bytes"] / case["seconds"]
    return rates


def copy_rows(name: str, size: int, rate: float, baselines: Rates) -> Iterator[Row]:
    name += f", {size // MIB} MiB" if size >= MIB else f", {size} bytes"
    for baseline, figure in baselines.items():
        yield Row(name, "GB/s", rate / 1e9, baseline, figure / 1e9)


def host_copies(bench: Bench, seconds: float, size: int) -> Iterator[Row]:
    rates = copy_turn(bench, parts_here("cpu")[:1], seconds, {"heap": "host", "bytes": size})
    best = max(WAYS_TO_WRITE, key=lambda way: rates[way])
    baselines = {f"plain hand-off ({best})": rates[best]}
    if size >= MIB:
        baselines["memcpy"] = rates["copy"]
    for test in COPIES:
        yield from copy_rows(f"host {test}", size, rates[test], baselines)


def host_atomics(bench: Bench, seconds: float, test: str) -> Row:
    matrix = {"test": test, "heap": "host", "op": "add", "type": "u64", "pattern": "same"}
    case = product(bench, parts_here("cpu")[:1], seconds, matrix)
    checked = case["operations"] / case["seconds"]
    unchecked = in_two_ranks("atomics", 0, seconds / 2)[test]
    note = f"contended {case['contended']:.2f}"
    return Row(f"host {test}", "M/s", checked / 1e6, "unchecked", unchecked / 1e6, note)


def gpu_copies(bench: Bench, seconds: float, size: int) -> Iterator[Row]:
    alone = bench.baseline("shmem_baseline", "gpu-alone", size, seconds / 2)
    copy = {"device copy": alone["copy"]}
    plain = {"plain hand-off": alone["plain"]}
    yield from copy_rows("gpu kernel in one process", size, alone["checked"], plain | copy)

    gpus = parts_here("gpu")[:2]
    matrix = {"heap": "gpu", "group": "grid", "threads": 1024, "bytes": size}

    def turn() -> Iterator[Row]:
        rates = copy_turn(bench, gpus, seconds, matrix)
        plain = {"plain hand-off": rates["plain"]}
        for test in COPIES:
            yield from copy_rows(f"gpu {test} on {len(gpus)}", size, rates[test], plain | copy)

    yield from each_typical(turn() for _ in range(GPU_TURNS))


def measure(bench: Bench) -> Iterator[Row]:
    seconds = bench.seconds / 5
    for size in (128, 65536, 4 * MIB, 48 * MIB, 256 * MIB):
        # Mapping a large heap's pages counts against atomburn, while the baseline warms up first.
        each, turns = (2 * seconds, LARGE_TURNS) if size > 4 * MIB else (seconds / 2, TURNS)
        yield from each_typical(host_copies(bench, each, size) for _ in range(turns))
    for test in ("atomics", "rma"):
        yield typical(host_atomics(bench, seconds / 2, test) for _ in range(TURNS))
    if parts_here("gpu"):
        for size in (4 * MIB, 512 * MIB, 8192 * MIB):
            yield from gpu_copies(bench, seconds / 2, size)
