"""The cpu plugin beside an unchecked loop, store-and-sort and stress-ng."""

import re
import shutil
import subprocess
from collections.abc import Iterator

from bench.harness import Bench, Json, Row, each_typical, typical

PATTERNS = ["same", "adjacent", "scattered", "wide"]
UNIT = "M/s"
FIRST_SOCKET = {"plugin": "cpu", "parts": "cpu:0"}
REPEATS = 9
BRIEF_REPEATS = 5
# stress-ng 0.15 counts one bogo operation for 4,000 passes of 48 read-modify-writes.
ATOMICS_IN_A_BOGO_OPERATION = 192_000


def against_unchecked(bench: Bench, case: Json, rate: float, seconds: float) -> Row:
    names = [case["matrix"][key] for key in ("op", "type", "pattern")]
    loop = bench.baseline("cpu_baseline", "unchecked", *names, seconds)
    note = f"contended {case['contended']:.2f} against {loop['contended']:.2f}"
    return Row(" ".join(names), UNIT, rate / 1e6, "unchecked", loop["rate"] / 1e6, note)


def whole_run(bench: Bench, matrix: Json) -> list[Row]:
    """With start-up and all other overheads in."""
    seconds = bench.seconds / 5
    report = bench.run(FIRST_SOCKET | {"matrix": matrix}, seconds)
    rate = report["operations"] / report["seconds"]
    rows = [against_unchecked(bench, report["cases"][0], rate, seconds)]
    rows[0].case += ", whole run"
    for method in ("sort", "merge"):
        stored = bench.baseline("cpu_baseline", method, *matrix.values(), seconds / 4)["rate"]
        rows.append(Row(rows[0].case, UNIT, rate / 1e6, f"store and {method}", stored / 1e6))
    return rows


def brief_run(bench: Bench, matrix: Json) -> Row:
    """By the time inside its rounds."""
    [case] = bench.run(FIRST_SOCKET | {"matrix": matrix}, bench.seconds / 50)["cases"]
    return against_unchecked(bench, case, case["operations"] / case["seconds"], case["seconds"])


def stress_ng(seconds: float) -> float:
    command = ["stress-ng", "--atomic", "1", "-t", str(max(round(seconds), 1)), "--metrics-brief"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    bogo, wall = re.findall(r"\] atomic +(\d+) +([\d.]+)", log)[0]
    return int(bogo) * ATOMICS_IN_A_BOGO_OPERATION / float(wall)


def measure(bench: Bench) -> Iterator[Row]:
    for pattern in PATTERNS:
        matrix = {"op": "add", "type": "u32", "pattern": pattern}
        yield from each_typical(whole_run(bench, matrix) for _ in range(REPEATS))

    for case in bench.run(FIRST_SOCKET, 0.001)["cases"]:
        yield typical(brief_run(bench, case["matrix"]) for _ in range(BRIEF_REPEATS))

    if shutil.which("stress-ng"):
        report = bench.run(FIRST_SOCKET | {"matrix": {"pattern": "adjacent"}})
        rate = report["operations"] / report["seconds"]
        peer = stress_ng(bench.seconds) / 1e6
        yield Row("every op, adjacent", UNIT, rate / 1e6, "stress-ng", peer, "it checks nothing")
