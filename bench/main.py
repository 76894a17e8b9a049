"""Runs the suites and prints one Markdown table for each, worst ratio first."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from bench.harness import Bench, CannotRunHere, Row

GPU_SUITES = ["gpu", "gpu_memories", "gpu_busy", "gpu_detection"]
SUITES = ["cpu", *GPU_SUITES, "rdma", "shmem", "daemon", "detection", "soak"]


def print_table(suite: str, rows: list[Row]) -> None:
    print(f"\n### {suite}\n")
    print("| case | unit | atomburn | baseline | its figure | ratio | note |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for row in sorted(rows, key=lambda row: row.ratio):
        figures = f"{row.product:.4g} | {row.baseline_name} | {row.baseline:.4g} | {row.ratio:.2f}"
        print(f"| {row.case} | {row.unit} | {figures} | {row.note} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--seconds", type=float, default=10, help="for each main measurement")
    arguments = parser.parse_args()
    for suite in arguments.suites:
        rows: list[Row] = []
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder), arguments.seconds)
            try:
                rows.extend(importlib.import_module(f"bench.{suite}").measure(bench))
            except CannotRunHere as reason:
                print(f"{suite}: not run: {reason}", file=sys.stderr)
            finally:
                if rows:
                    print_table(suite, rows)


if __name__ == "__main__":
    main()
