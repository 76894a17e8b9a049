"""The rdma plugin beside ucx_perftest on shared memory, and beside ib_atomic_bw in the guest."""

import importlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import PROGRAM, Bench, CannotRunHere, Json, Row, output_of, parts_here, typical

TURNS = 7
ONE_SENDER_TURNS = 15  # Those ratios are close to 1, and the emulator's rates wander.
DEFAULTS_TURNS = 3  # Those ratios are far from 1.
UCX_TESTS = {"add": "fadd", "exchange": "swap", "cas": "cswap"}
VERBS_TESTS = {"add": "FETCH_AND_ADD", "cas": "CMP_AND_SWAP"}
# What one sender does at the default depth.
SAME_BATCHING = "--tx-depth=64 --post_list=16 --cq-mod=16"


def compare(
    name: str,
    product: Callable[[], Json],
    peer: str,
    baseline: Callable[[], float],
    turns: int = TURNS,
) -> Row:
    def turn() -> Row:
        case = product()
        rate = case["operations"] / case["seconds"]
        return Row(
            name, "operations/s", rate, peer, baseline(), f"contended {case['contended']:.2f}"
        )

    return typical(turn() for _ in range(turns))


def on_shared_memory(bench: Bench) -> Iterator[Row]:
    perftest = Path(os.environ["CONDA_PREFIX"]) / "bin/ucx_perftest"
    cpu = min(os.sched_getaffinity(0))

    def product(op: str, size: int) -> Json:
        matrix = {"transport": "ucx", "op": op, "type": f"u{8 * size}"}
        workload = {"plugin": "rdma", "matrix": matrix | {"pattern": "same", "senders": 1}}
        case: Json = bench.run(workload, bench.seconds / 10)["cases"][0]
        return case

    def baseline(op: str, size: int) -> float:
        test = ["-t", UCX_TESTS[op], "-s", size, "-n", int(bench.seconds * 1e7)]
        table = output_of(perftest, "-l", "-f", "-x", "posix", "-d", "memory", "-c", cpu, *test)
        return float(table.split()[-1])

    for op, test in UCX_TESTS.items():
        for size in (4, 8):
            name = f"shared memory, {op} u{8 * size}, 1 sender"
            peer = f"ucx_perftest -t {test}"
            yield compare(name, partial(product, op, size), peer, partial(baseline, op, size))


def in_guest(bench: Bench, guest: Any) -> Iterator[Row]:
    seconds = max(2, round(0.4 * bench.seconds))

    def product(owner: str, matrix: Json) -> Json:
        parts = sorted({"nic:rxe0/1", f"nic:{owner}/1"})
        config = bench.config({"plugin": "rdma", "parts": parts, "matrix": matrix})
        # Each port of a pair spends half of its time alone. Longer than the peer's run, which
        # leaves out its start, while here the emulator's first pass over the code counts.
        duration = f"{round(2.5 * seconds) * len(parts)}s"
        command = [PROGRAM, "run", config, "--duration", duration, "--json", "-"]
        cases: list[Json] = json.loads(guest.run(command).stdout)["cases"]
        return next(case for case in cases if case["parts"] == parts)

    def baseline(owner: str, op: str, options: str) -> float:
        # GID 1 is the IPv4 one.
        program = f"ib_atomic_bw -x 1 -F -D {seconds} -A {VERBS_TESTS[op]} {options}"
        table = guest.run(f"""
            {program} -d {owner} >/dev/null &
            until ss -ltn | grep -q :18515; do sleep 0.1; done
            taskset -c 0 {program} -d rxe0 --output=message_rate 127.0.0.1
            wait""").stdout
        return float(table.split()[-1]) * 1e6

    for owner, op in (("rxe0", "add"), ("rxe0", "cas"), ("rxe1", "add")):
        matrix = {"transport": "verbs", "op": op, "type": "u64", "pattern": "same"}
        for keys, options in (({"senders": 1}, SAME_BATCHING), ({}, "")):
            yield compare(
                f"Soft-RoCE, rxe0 to {owner}, {op}, {'1 sender' if keys else 'defaults'}",
                partial(product, owner, matrix | keys),
                f"ib_atomic_bw {options}".strip(),
                partial(baseline, owner, op, options),
                ONE_SENDER_TURNS if keys else DEFAULTS_TURNS,
            )


def measure(bench: Bench) -> Iterator[Row]:
    if "ATOMBURN_CHECKOUT" not in os.environ:
        raise CannotRunHere("it needs a checkout; start it with bench/run")
    if not parts_here("nic"):
        yield from on_shared_memory(bench)
    if not (Path(os.environ["ATOMBURN_CACHE"]) / "guest").exists():
        raise CannotRunHere("the guest is not installed; tests/run installs it")
    sys.path.append(os.environ["ATOMBURN_CHECKOUT"])
    with importlib.import_module("tests.guest.guest").Guest(bench.folder) as guest:
        yield from in_guest(bench, guest)
