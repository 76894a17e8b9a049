"""The gpu plugin beside unchecked kernels and store-and-sort, on the first GPU."""

import shutil
import statistics
import subprocess
from collections.abc import Iterator

from bench.harness import Bench, CannotRunHere, Json, Row, parts_here

PATTERNS = ["same", "adjacent", "scattered", "wide"]
UNIT = "G/s"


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


def sweep(bench: Bench, workload: Json, matrix: Json, again: int = 0) -> Iterator[Row]:
    """By the time inside the rounds: setting the words, contending, and the audit.

    Each case gets one brief round. With few words, its rate depends on which cache slices they fell
    into, so the worst `again` of those are timed anew over many rounds.
    """
    workload = workload | {"matrix": matrix | {"limit": "large"}}
    brief = bench.seconds / 200
    count = len(bench.run(workload, 0.001)["cases"])  # This fills the cache of kernels.
    cases = [case for case in bench.run(workload, count * brief)["cases"] if case["rounds"]]
    rows = compared(bench, cases, brief / 2)
    rows.sort(key=lambda pair: (pair[1]["pattern"] == "wide", pair[0].ratio))
    if again:
        runs = [bench.run(workload | {"matrix": worst}, 20 * brief) for _, worst in rows[:again]]
        rows[:again] = compared(bench, [report["cases"][0] for report in runs], 10 * brief)
    yield from (row for row, _ in rows)


def busy_share(bench: Bench, workload: Json) -> Iterator[Row]:
    """The driver's own figure, with another case in every round."""
    if not shutil.which("nvidia-smi"):
        return
    address = workload["parts"][-1].removeprefix("gpu:")
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "100"]
    with subprocess.Popen(["nvidia-smi", "-i", address, *query], stdout=subprocess.PIPE) as watcher:
        try:
            count = len(bench.run(workload, 1.5 * bench.seconds)["cases"])
        finally:
            watcher.terminate()
        samples = [int(line) / 100 for line in watcher.communicate()[0].split()]
    active = [at for at, sample in enumerate(samples) if sample > 0]
    # The driver averages over up to a second, so that much at each end covers start-up or exit.
    inside = samples[active[0] + 10 : active[-1] - 10]
    if inside:
        yield Row(f"busy over {count} cases", "share", statistics.mean(inside), "always busy", 1)


def measure(bench: Bench) -> Iterator[Row]:
    workload = first_gpu()
    yield from whole_runs(bench, workload)
    yield from sweep(bench, workload, {"memory": "device"}, again=8)
    yield from busy_share(bench, workload)
    for memory in ["fine", "pinned", "registered", "shared"]:
        yield from sweep(bench, workload, {"memory": memory})
