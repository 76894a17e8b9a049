"""What the ledger catches on a GPU at full speed, and that it is silent otherwise."""

import json
import re
import subprocess
from collections.abc import Iterator

from bench.gpu import first_gpu
from bench.harness import PROGRAM, Bench, Json, Row

FAULTS = ["lost", "doubled", "nonatomic", "stale", "bitflip"]
OPS = ["add", "sub", "xor", "exchange", "min", "or"]
ROUND_SECONDS = 0.05
CLEAN_OPERATIONS = 1e13


def drill(bench: Bench, workload: Json, fault: str) -> Json:
    """One round of each operation, with one fault in each round."""
    matrix = {"op": OPS, "type": "u32", "pattern": "wide"}
    config = bench.config(workload | {"matrix": matrix, "inject": {"fault": fault}})
    duration = f"{round(len(OPS) * ROUND_SECONDS * 1000)}ms"
    command = [str(PROGRAM), "run", str(config), "--duration", duration, "--json", "-"]
    report: Json = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return report


def names_only_the_planted_word(message: str) -> bool:
    return re.findall(r"word (\d+) \(offset", message) == re.findall(r"on word (\d+)\)", message)


def measure(bench: Bench) -> Iterator[Row]:
    workload = first_gpu()
    reports = [drill(bench, workload, fault) for fault in FAULTS]
    messages = [finding["message"] for report in reports for finding in report["evidence"]]
    sizes = sorted(
        case["operations"] / max(case["rounds"], 1)
        for report in reports
        for case in report["cases"]
    )
    caught = sum(map(names_only_the_planted_word, messages))
    note = f"rounds of {sizes[0]:.2g} to {sizes[-1]:.2g} operations"
    yield Row("one fault in a round", "right words", caught, "planted", len(sizes), note)

    # A violation would end the suite here.
    clean = workload | {"matrix": {"op": OPS, "type": ["i32", "u32"], "pattern": "wide"}}
    operations = 0
    while operations < CLEAN_OPERATIONS:
        operations += bench.run(clean)["operations"]
    yield Row("clean, with no alarm", "operations", operations, "wanted", CLEAN_OPERATIONS)
