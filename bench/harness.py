"""What the suites share. A suite is a module with `measure(bench) -> Iterator[Row]`."""

import json
import math
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TREE = Path(__file__).resolve().parents[1]
PROGRAM = TREE / "bin/atomburn"
Json = dict[str, Any]


class CannotRunHere(Exception):
    """This machine lacks the suite's hardware or its peer."""


@dataclass
class Row:
    case: str
    unit: str
    product: float
    baseline_name: str
    baseline: float
    note: str = ""
    less_is_better: bool = False

    @property
    def ratio(self) -> float:
        """Above 1, atomburn is ahead."""
        over, under = self.product, self.baseline
        if self.less_is_better:
            over, under = under, over
        return over / under if under else math.inf


def typical(turns: Iterable[Row]) -> Row:
    """The turn with the median ratio. A virtual machine's cores move about and change its rates,
    so each turn times both sides, one straight after the other."""
    rows = sorted(turns, key=lambda row: row.ratio)
    return rows[len(rows) // 2]


def each_typical(turns: Iterable[Iterable[Row]]) -> list[Row]:
    """For turns that each give the same rows."""
    return [typical(rows) for rows in zip(*turns, strict=True)]


@dataclass
class Bench:
    folder: Path
    seconds: float  # For each measurement.

    def config(self, *workloads: Json, **settings: Any) -> Path:
        named = [{"name": workload["plugin"]} | workload for workload in workloads]
        path = self.folder / "bench.yaml"
        path.write_text(json.dumps(settings | {"workloads": named}))
        return path

    def run(self, workload: Json, seconds: float | None = None) -> Json:
        """The report of one `atomburn run`, which must pass."""
        duration = f"{round((seconds or self.seconds) * 1000)}ms"
        config = self.config(workload)
        report: Json = json.loads(
            output_of(PROGRAM, "run", config, "--duration", duration, "--json", "-")
        )
        return report

    def baseline(self, program: str, *arguments: object) -> Json:
        """What a program of bench/ prints: one JSON object."""
        result: Json = json.loads(output_of(TREE / "bin" / program, *arguments))
        return result


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def parts_here(kind: str) -> list[str]:
    parts = json.loads(output_of(PROGRAM, "list", "--json", "-"))["parts"]
    return [part["name"] for part in parts if part["kind"] == kind and not part["problem"]]
