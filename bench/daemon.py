"""The daemon's own costs, against their budgets and against a tenth of the work."""

import re
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.harness import PROGRAM, TREE, Bench, Row
from bench.served import DESCRIBED, described, full_node, serving

ONE_CASE = {"plugin": "cpu", "matrix": {"op": "add", "type": "u64", "pattern": "wide"}}


def cost(*arguments: object, program: Path = PROGRAM) -> tuple[float, float]:
    """Seconds and peak megabytes of one command."""
    start = time.monotonic()
    command = [str(word) for word in (program, *arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    # Sampled, because the figure that wait gives starts from this script's own size.
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
        time.sleep(0.001)
    if process.returncode not in (0, 1):
        raise RuntimeError(f"{command} ended with {process.returncode}")
    return time.monotonic() - start, peak / 1e3


def budget(case: str, unit: str, measured: float, allowed: float, note: str = "") -> Row:
    return Row(case, unit, measured, "budget", allowed, note, less_is_better=True)


def tenfold(case: str, small: tuple[float, float], large: tuple[float, float]) -> Row:
    note = f"{large[1]:.0f} MB against {small[1]:.0f}"
    return Row(case, "s", large[0], "10 times a tenth", 10 * small[0], note, less_is_better=True)


def growth(bench: Bench) -> Iterator[Row]:
    """A week's state is no larger than this one: cases have one row each, and findings a cap."""
    costs = []
    for cases in (1000, 10_000):
        drill = {"inject": {"fault": "lost", "part": "gpu:0000:00:00.0"}}
        config = bench.config(described("many", cases // 8) | drill, **DESCRIBED)
        state = ["--state-dir", bench.folder / f"state{cases}"]
        reports = [
            word for kind in ("json", "ocp", "html") for word in (f"--{kind}", bench.folder / kind)
        ]
        costs.append(
            {
                "check": cost("check", config),
                "run": cost("run", config, *state),
                "status": cost("status", *state),
                "report": cost("report", *state, *reports),
            }
        )
    for command in costs[0]:
        yield tenfold(f"{command}, 10,000 cases", costs[0][command], costs[1][command])
    selftests = [
        cost("selftest", "--only", "plugin=cpu", "--only", "type=u32", "--seeds", n)
        for n in (1, 10)
    ]
    yield tenfold("selftest of u32 on the CPU, 10 seeds", *selftests)

    small, large = (cost(hosts, program=TREE / "bin/planning") for hosts in (102, 1024))
    yield tenfold("planning 1,024 hosts of 8 NICs", small, large)
    yield budget("planning 1,024 hosts of 8 NICs", "s", large[0], 1)


def footprint(bench: Bench) -> Iterator[Row]:
    config = bench.config(*full_node(), **DESCRIBED)
    with serving(config, bench.folder / "node") as daemon, ExitStack() as idle:
        time.sleep(2)
        before, seconds = daemon.processor_seconds(), 6 * bench.seconds
        time.sleep(seconds)
        share = 100 * (daemon.processor_seconds() - before) / seconds
        yield budget("supervisor of a full node", "% of a core", share, 1)
        for _ in range(200):
            idle.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
        times = []
        for _ in range(1000):
            start = time.monotonic()
            daemon.scrape()
            times.append(1000 * (time.monotonic() - start))
        slowest = statistics.quantiles(times, n=100)[-1]
        yield budget("scrape, 99th percentile", "ms", slowest, 10, "beside 200 idle connections")
        cases = f"{daemon.total('cases'):,.0f} cases"
        yield budget("supervisor of a full node", "MB", daemon.megabytes(), 40, cases)
        start = time.monotonic()
    yield budget("stopping on SIGTERM", "s", time.monotonic() - start, 5)


def serve_against_run(bench: Bench) -> Row:
    report = bench.run(ONE_CASE)
    config = bench.config(ONE_CASE, duration=f"{bench.seconds}s", volatile_state=True)
    start = time.time()
    with serving(config, bench.folder / "served") as daemon:
        while not daemon.total("verdict", 'verdict="pass"'):
            time.sleep(0.5)
        seconds = daemon.total("part_last_progress_timestamp_seconds") - start
        served = daemon.total("operations_total") / seconds
    rate = report["operations"] / report["seconds"]
    return Row("serve, cpu add u64 wide", "M/s", served / 1e6, "run", rate / 1e6, "canaries in")


def measure(bench: Bench) -> Iterator[Row]:
    config = bench.config(ONE_CASE)
    whole = statistics.median(cost("run", config)[0] for _ in range(9))
    yield budget("run of one round, start to exit", "s", whole, 1)
    yield serve_against_run(bench)
    yield from growth(bench)
    yield from footprint(bench)
