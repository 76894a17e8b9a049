"""The gpu plugin beside unchecked kernels and store-and-sort, on the first GPU."""

import os
import time
from collections.abc import Iterator
from unittest import mock

from bench.harness import Bench, CannotRunHere, Json, Row, parts_here

PATTERNS = ["same", "adjacent", "scattered", "wide"]
OTHER_MEMORIES = ["fine", "pinned", "registered", "shared"]
SCOPES = ["block", "device", "system"]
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


def sweep(bench: Bench, workload: Json, matrix: Json, each: float, again: int) -> Iterator[Row]:
    """By the time inside the rounds: setting the words, contending, and the audit.

    Each case gets `each` seconds. Its rate depends on which cache slices its words fell into, so
    the worst `again` cases are timed anew over many rounds.
    """
    workload = workload | {"matrix": matrix | {"limit": "large"}}
    count = len(bench.run(workload, 0.001)["cases"])  # This fills the cache of kernels.
    cases = [case for case in bench.run(workload, count * each)["cases"] if case["rounds"]]
    rows = sorted(compared(bench, cases, each / 2), key=lambda pair: pair[0].ratio)
    long = bench.seconds / 10
    runs = [bench.run(workload | {"matrix": worst}, long) for _, worst in rows[:again]]
    rows[:again] = compared(bench, [report["cases"][0] for report in runs], long / 2)
    yield from (row for row, _ in rows)


def one_pass(bench: Bench, workload: Json, cache: str, aim: float, note: str) -> Row:
    """One round of each case, from the command to its exit, with kernels kept in `cache`."""
    # NVRTC has a cache of its own, which would hide the time that compiling takes.
    caches = {"CACHE_DIRECTORY": str(bench.folder / cache), "CUDA_CACHE_DISABLE": "1"}
    with mock.patch.dict(os.environ, caches):
        start = time.monotonic()
        cases = bench.run(workload, 0.001)["cases"]
        taken = time.monotonic() - start
    played = sum(case["rounds"] > 0 for case in cases)
    return Row(f"one pass of {played} cases", "s", taken, "aim", aim, note, less_is_better=True)


def measure(bench: Bench) -> Iterator[Row]:
    workload = first_gpu()
    brief = bench.seconds / 200
    one_case = workload | {"matrix": {"op": "add", "type": "u32", "pattern": "same"}}
    yield one_pass(bench, one_case, "one", 1, "compiling included")
    yield one_pass(bench, one_case, "one", 1, "kernel cached")
    yield from whole_runs(bench, workload)
    one_line = {"memory": "device", "pattern": ["same", "uniform", "adjacent"]}
    yield from sweep(bench, workload, one_line, brief, again=4)
    many_lines = {"memory": "device", "pattern": ["scattered", "wide"]}
    yield from sweep(bench, workload, many_lines, 8 * brief, again=8)
    broad = {"memory": ["device", *OTHER_MEMORIES], "scope": SCOPES, "kernels": [1, 2]}
    yield one_pass(bench, workload | {"matrix": broad}, "broad", 300, "compiling included")
