"""The shmem plugin beside the same work unchecked, and beside a plain copy."""

import json
from collections.abc import Iterator

from bench.harness import TREE, Bench, Json, Row, output_of, parts_here

MIB = 1 << 20
GIGA = 1e9
COPIES = ("put", "get")


def product(bench: Bench, parts: list[str], seconds: float, **matrix: object) -> Json:
    """The one case of `matrix` that runs on all of `parts`."""
    report = bench.run({"plugin": "shmem", "parts": parts, "matrix": matrix}, seconds)
    case: Json = max(report["cases"], key=lambda case: len(case["parts"]))
    return case


def in_two_ranks(*arguments: object) -> Json:
    launcher = TREE / "lib/atomburn/libexec/mpiexec.hydra"
    rates: Json = json.loads(output_of(launcher, "-n", 2, TREE / "bin/shmem_baseline", *arguments))
    return rates


def size_name(size: int) -> str:
    return f"{size // MIB} MiB" if size >= MIB else f"{size} bytes"


def copy_rows(name: str, rate: float, baselines: dict[str, float]) -> Iterator[Row]:
    for baseline, figure in baselines.items():
        yield Row(name, "GB/s", rate / GIGA, baseline, figure / GIGA)


def on_host(bench: Bench, seconds: float) -> Iterator[Row]:
    socket = parts_here("cpu")[:1]
    for size in (128, 65536, 4 * MIB, 48 * MIB, 256 * MIB):
        rates = in_two_ranks("host", size, seconds)
        baselines = {"plain hand-off": rates["plain"]}
        if size >= MIB:
            baselines["memcpy"] = rates["copy"]
        for test in COPIES:
            case = product(bench, socket, seconds, test=test, heap="host", bytes=size)
            name = f"host {test}, {size_name(size)}"
            yield from copy_rows(name, case["bytes"] / case["seconds"], baselines)

    rates = in_two_ranks("atomics", 0, seconds)
    for test in ("atomics", "rma"):
        case = product(
            bench, socket, seconds, test=test, heap="host", op="add", type="u64", pattern="same"
        )
        rate = case["operations"] / case["seconds"]
        note = f"contended {case['contended']:.2f}"
        yield Row(f"host {test}, add", "M/s", rate / 1e6, "unchecked", rates[test] / 1e6, note)


def on_gpus(bench: Bench, gpus: list[str], seconds: float) -> Iterator[Row]:
    for size in (4 * MIB, 512 * MIB, 8192 * MIB):
        alone = bench.baseline("shmem_baseline", "gpu-alone", size, seconds)
        copy = {"device copy": alone["copy"]}
        name = f"gpu kernel in one process, {size_name(size)}"
        yield from copy_rows(name, alone["checked"], {"plain hand-off": alone["plain"]} | copy)

        # The baseline runs before and after the product, and its better figure counts.
        before = in_two_ranks("gpu", size, seconds)["plain"]
        matrix = {"heap": "gpu", "group": "grid", "threads": 1024, "bytes": size}
        cases = {test: product(bench, gpus, seconds, test=test, **matrix) for test in COPIES}
        plain = {"plain hand-off": max(before, in_two_ranks("gpu", size, seconds)["plain"])}
        for test, case in cases.items():
            name = f"gpu {test}, {size_name(size)}, {len(gpus)} GPU"
            yield from copy_rows(name, case["bytes"] / case["seconds"], plain | copy)


def measure(bench: Bench) -> Iterator[Row]:
    seconds = bench.seconds / 5
    yield from on_host(bench, seconds)
    if gpus := parts_here("gpu")[:2]:
        yield from on_gpus(bench, gpus, seconds)
