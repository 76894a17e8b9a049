"""The gpu plugin beside unchecked kernels and store-and-sort, on the first GPU."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from unittest import mock

from bench.harness import PROGRAM, TREE, Bench, CannotRunHere, Json, Row, output_of, parts_here

PATTERNS = ["same", "adjacent", "scattered", "wide"]
UNIT = "G/s"
BURN_IN = TREE / "share/atomburn/burn-in.yaml"


def first_gpu() -> Json:
    """A workload for it alone."""
    gpus = parts_here("gpu")
    if not gpus:
        raise CannotRunHere("there is no GPU")
    return {"plugin": "gpu", "parts": ["cpu:0", gpus[0]]}


def baseline(bench: Bench, method: str, cases: list[Json], seconds: float) -> list[float]:
    texts = [" ".join(map("=".join, case["matrix"].items())) for case in cases]
    rates = bench.baseline("gpu_baseline", method, cases[0]["parts"][-1], seconds, *texts)["rates"]
    return [rate / 1e9 for rate in rates]


def name_of(case: Json) -> str:
    return " ".join(case["matrix"][key] for key in ("op", "type", "pattern", "memory"))


def shares_of(case: Json) -> str:
    return f"contended {case['contended']:.2f}, effective {case['effective']:.2f}"


def whole_runs(bench: Bench, workload: Json) -> Iterator[Row]:
    """By the wall clock, start-up and clean-up included."""
    reports = [
        bench.run(workload | {"matrix": {"op": "add", "type": "u32", "pattern": pattern}})
        for pattern in PATTERNS
    ]
    cases = [report["cases"][0] for report in reports]
    for method, name in [("unchecked", "unchecked"), ("sort", "store and sort")]:
        rates = baseline(bench, method, cases, bench.seconds / 20)
        for report, case, rate in zip(reports, cases, rates, strict=True):
            product = report["operations"] / report["seconds"] / 1e9
            yield Row(f"{name_of(case)}, whole run", UNIT, product, name, rate, shares_of(case))


def compared(bench: Bench, cases: list[Json], seconds: float) -> list[tuple[Row, Json]]:
    rates = baseline(bench, "unchecked", cases, seconds)
    products = [case["operations"] / case["seconds"] / 1e9 for case in cases]
    return [
        (Row(name_of(case), UNIT, product, "unchecked", rate, shares_of(case)), case["matrix"])
        for case, product, rate in zip(cases, products, rates, strict=True)
    ]


def sweep(bench: Bench, workload: Json, matrix: Json, each: float, again: int = 0) -> Iterator[Row]:
    """By the time inside the rounds: setting the words, contending, and the audit.

    Each case gets `each` seconds. Its rate depends on which cache slices its words fell into, so
    the worst `again` cases are timed anew over many rounds.
    """
    workload = workload | {"matrix": matrix | {"limit": "large"}}
    count = len(bench.run(workload, 0.001)["cases"])  # This fills the cache of kernels.
    cases = [case for case in bench.run(workload, count * each)["cases"] if case["rounds"]]
    rows = sorted(compared(bench, cases, each / 2), key=lambda pair: pair[0].ratio)
    if again:
        long = bench.seconds / 10
        runs = [bench.run(workload | {"matrix": worst}, long) for _, worst in rows[:again]]
        rows[:again] = compared(bench, [report["cases"][0] for report in runs], long / 2)
    yield from (row for row, _ in rows)


def start_up(bench: Bench, workload: Json) -> Iterator[Row]:
    """One round of one case, from the command to its exit."""
    one = workload | {"matrix": {"op": "add", "type": "u32", "pattern": "same"}}
    with mock.patch.dict(os.environ, CACHE_DIRECTORY=str(bench.folder / "cache")):
        for kernel in ("compiled", "cached"):
            start = time.monotonic()
            bench.run(one, 0.001)
            taken = time.monotonic() - start
            yield Row(f"one round, kernel {kernel}", "s", taken, "aim", 1, less_is_better=True)


def busy_share(name: str, gpu: str, seconds: float, *run: object) -> Iterator[Row]:
    """The driver's own figure."""
    if not shutil.which("nvidia-smi"):
        return
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "100"]
    watch = ["nvidia-smi", "-i", gpu.removeprefix("gpu:"), *query]
    output_of(PROGRAM, "run", *run, "--duration", "1ms")  # This fills the cache of kernels.
    with subprocess.Popen(watch, stdout=subprocess.PIPE) as watcher:
        try:
            output_of(PROGRAM, "run", *run, "--duration", f"{seconds:.0f}s")
        finally:
            watcher.terminate()
        samples = [int(line) / 100 for line in watcher.communicate()[0].split()]
    active = [at for at, sample in enumerate(samples) if sample > 0]
    # The driver averages over up to a second, so that much at each end covers start-up or exit.
    inside = samples[active[0] + 10 : active[-1] - 10]
    if inside:
        note = f"idle for {(len(inside) - sum(inside)) / 10:.1f} s of {len(inside) / 10:.0f}"
        yield Row(f"busy, {name}", "share", statistics.mean(inside), "always busy", 1, note)


def measure(bench: Bench) -> Iterator[Row]:
    workload = first_gpu()
    gpu, brief = workload["parts"][-1], bench.seconds / 200
    yield from start_up(bench, workload)
    yield from whole_runs(bench, workload)
    few = ["same", "uniform", "adjacent", "scattered"]
    yield from sweep(bench, workload, {"memory": "device", "pattern": few}, brief, again=8)
    yield from sweep(bench, workload, {"memory": "device", "pattern": "wide"}, 8 * brief, again=8)
    for memory in ["fine", "pinned", "registered", "shared"]:
        yield from sweep(bench, workload, {"memory": memory}, brief)
    yield from busy_share("a new case each round", gpu, 1.5 * bench.seconds, bench.config(workload))
    # A short run would give the hourly workloads as much time as the others.
    hourly = ["--skip", "workload=gpu-fixed,gpu-host-memory", "--skip", "memory=managed"]
    yield from busy_share("burn-in.yaml", gpu, 18 * bench.seconds, BURN_IN, *hourly)
