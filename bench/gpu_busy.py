"""How much of the time a schedule keeps the first GPU busy."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

from bench.gpu import first_gpu
from bench.harness import TREE, Bench, CannotRunHere, Row
from bench.served import serving

BURN_IN = TREE / "share/atomburn/burn-in.yaml"


def busy_share(name: str, gpu: str, stress: Callable[[], object]) -> Iterator[Row]:
    """The driver's own figure."""
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "100"]
    watch = ["nvidia-smi", "-i", gpu.removeprefix("gpu:"), *query]
    with subprocess.Popen(watch, stdout=subprocess.PIPE) as watcher:
        try:
            stress()
        finally:
            watcher.terminate()
        samples = [int(line) / 100 for line in watcher.communicate()[0].split()]
    active = [at for at, sample in enumerate(samples) if sample > 0]
    # The driver averages over up to a second, so that much at each end covers start-up or exit.
    inside = samples[active[0] + 10 : active[-1] - 10]
    if inside:
        note = f"idle for {(len(inside) - sum(inside)) / 10:.1f} s of {len(inside) / 10:.0f}"
        yield Row(f"busy, {name}", "share", statistics.mean(inside), "always busy", 1, note)


def serve_burn_in(bench: Bench) -> None:
    """By default, long enough for one turn of every workload."""
    with serving(BURN_IN, bench.folder / "state", "--skip", "memory=managed") as daemon:
        time.sleep(75 * bench.seconds)
        if daemon.total("violations_total") or daemon.total("incidents_total"):
            raise RuntimeError(f"{BURN_IN} did not run cleanly:\n{daemon.scrape()}")


def measure(bench: Bench) -> Iterator[Row]:
    if not shutil.which("nvidia-smi"):
        raise CannotRunHere("there is no nvidia-smi")
    workload = first_gpu()
    gpu = workload["parts"][-1]
    bench.run(workload, 0.001)  # This fills the cache of kernels.
    changing = partial(bench.run, workload, 1.5 * bench.seconds)
    yield from busy_share("a new case each round", gpu, changing)
    yield from busy_share("serving burn-in.yaml", gpu, partial(serve_burn_in, bench))
