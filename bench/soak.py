"""Memory and descriptors under reloads and crashing workers, for 120 times --seconds."""

import signal
import statistics
import time
from collections.abc import Iterator

from bench.harness import Bench, Row
from bench.served import DESCRIBED, described, full_node, serving


def measure(bench: Bench) -> Iterator[Row]:
    workloads = [workload | {"turn": "5s"} for workload in full_node()]
    crashing = described("crashing", 1, does=["pass", "crash"]) | {"turn": "1s"}
    config = bench.config(*workloads, crashing, **DESCRIBED)
    samples: dict[str, list[float]] = {"MB": [], "descriptors": []}
    with serving(config, bench.folder / "state") as daemon:
        for reload in range(120):
            bench.config(*workloads, crashing | {"timeout": f"{60 + reload}s"}, **DESCRIBED)
            daemon.process.send_signal(signal.SIGHUP)
            time.sleep(bench.seconds)
            samples["MB"].append(daemon.megabytes())
            # Each worker has two pipes, and their number varies.
            links = list(daemon.proc("fd").iterdir())
            workers = daemon.proc(f"task/{daemon.process.pid}/children").read_text().split()
            samples["descriptors"].append(len(links) - 2 * len(workers))
        note = f"120 reloads, {daemon.total('incidents_total'):.0f} crashes"
    for unit, values in samples.items():
        early, late = statistics.median(values[10:30]), statistics.median(values[-20:])
        yield Row("end of the soak", unit, late, "its start", early, note, less_is_better=True)
