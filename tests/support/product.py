"""Drives the installed program as a user would."""

import json
import socket
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import yaml

TREE = Path("tree/bin/atomburn").resolve().parents[1]
PROGRAM = TREE / "bin/atomburn"


def wait_for(condition, seconds=60):
    """Returns the first true result. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@dataclass
class Run:
    code: int
    report: dict
    log: str

    @property
    def outcomes(self):
        return {case["outcome"] for case in self.report["cases"]}


class Daemon:
    def __init__(self, command, port, log):
        self.port, self.log = port, log
        with log.open("a") as output:
            self.process = subprocess.Popen(command, stderr=output)

    def scrape(self):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/metrics", timeout=30) as reply:
            return reply.read().decode()

    def series(self):
        """Every series with its value; none while the daemon does not answer."""
        try:
            lines = self.scrape().splitlines()
        except OSError:
            return {}
        rows = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in rows}

    def metric(self, name, **labels):
        """The sum of the matching series."""
        return sum(
            value
            for series, value in self.series().items()
            if series.partition("{")[0] == f"atomburn_{name}"
            and all(f'{label}="{wanted}"' in series for label, wanted in labels.items())
        )

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


class Atomburn:
    def __init__(self, folder, program=PROGRAM):
        self.folder, self.program = folder, program
        self.state = folder / "state"
        self.daemons = []

    def config(self, *workloads, **settings):
        """Writes the config file. A workload's name defaults to its plugin's."""
        named = [{"name": workload["plugin"]} | workload for workload in workloads]
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(settings | {"workloads": named}))
        return path

    def call(self, *arguments, **options):
        command = [self.program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=280, **options)

    def run(self, *arguments, command="run", **options):
        done = self.call(command, *arguments, "--json", "-", **options)
        return Run(done.returncode, json.loads(done.stdout or "{}"), done.stderr)

    def on_state(self, *arguments):
        return self.call(*arguments, "--state-dir", self.state)

    def serve(self, config, *arguments):
        """Starts the daemon and waits for its first metrics."""
        port = free_port()
        flags = ["--listen", f"127.0.0.1:{port}", "--state-dir", self.state, *arguments]
        daemon = Daemon([self.program, "serve", config, *flags], port, self.folder / "serve.log")
        self.daemons.append(daemon)
        wait_for(lambda: daemon.series() or daemon.process.poll() is not None)
        assert daemon.process.poll() is None, daemon.log.read_text()
        return daemon
