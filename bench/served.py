"""A running `atomburn serve`, watched from outside."""

import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import PROGRAM, TREE, Json

DESCRIBED = {"plugin_path": str(TREE / "bench/plugins"), "volatile_state": True}
OPS = ["add", "sub", "min", "max", "inc", "dec", "and", "or", "xor", "exchange", "cas"]


def described(name: str, variants: int, **matrix: object) -> Json:
    """A workload on 8 described parts, whose rounds sleep."""
    axes = {"variant": list(range(1, variants + 1))} | matrix
    return {"name": name, "plugin": "described", "matrix": axes}


def full_node() -> list[Json]:
    """8 GPUs and 8 NICs, with 30,000 cases: more than the burn-in schedule gives such a node."""
    return [
        described("gpu", 100, op=OPS),
        described("gpu-peers", 27, op=OPS, agents="pairs"),
        described("nic", 6, op=OPS, kind="nic", agents=["one", "pairs"]),
    ]


@dataclass
class Served:
    process: subprocess.Popen[bytes]
    port: int

    def scrape(self) -> str:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/metrics") as reply:
            text: str = reply.read().decode()
            return text

    def total(self, metric: str, label: str = "") -> float:
        lines = (line for line in self.scrape().splitlines() if label in line)
        return sum(
            float(line.split()[-1]) for line in lines if line.startswith(f"atomburn_{metric}")
        )

    def proc(self, name: str) -> Path:
        return Path(f"/proc/{self.process.pid}/{name}")

    def megabytes(self) -> float:
        return int(self.proc("statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    def processor_seconds(self) -> float:
        threads = self.proc("task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


@contextmanager
def serving(config: Path, state: Path, *filters: str) -> Iterator[Served]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = ["--listen", f"127.0.0.1:{port}", "--state-dir", str(state), *filters]
    with subprocess.Popen([PROGRAM, "serve", config, *flags], stderr=subprocess.DEVNULL) as process:
        try:
            served = Served(process, port)
            while process.poll() is None and not answers(served):
                time.sleep(0.01)
            yield served
        finally:
            process.terminate()


def answers(served: Served) -> bool:
    try:
        return bool(served.scrape())
    except OSError:
        return False
