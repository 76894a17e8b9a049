"""How much of the time a schedule keeps the first GPU busy."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

from bench.gpu import first_gpu
from bench.harness import PROGRAM, TREE, Bench, CannotRunHere, Row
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


def serve_burn_in(bench: Bench, gpu: str) -> Iterator[Row]:
    """By default, long enough for one turn of every workload."""
    name = f"serving {BURN_IN.name}"
    seconds = 75 * bench.seconds
    state = bench.folder / "state"
    with serving(BURN_IN, state, "--skip", "memory=managed") as daemon:
        yield from busy_share(name, gpu, partial(time.sleep, seconds))
        in_rounds = daemon.total("part_stress_seconds", f'part="{gpu}"')
        yield Row(f"in rounds, {name}", "share", in_rounds / seconds, "always busy", 1)
        if any(map(daemon.total, ["violations_total", "incidents_total", "open_missed_canaries"])):
            subprocess.run([PROGRAM, "report", "--state-dir", state], check=False)
            raise RuntimeError(f"{BURN_IN} did not run cleanly; its report is above")


def measure(bench: Bench) -> Iterator[Row]:
    if not shutil.which("nvidia-smi"):
        raise CannotRunHere("there is no nvidia-smi")
    workload = first_gpu()
    gpu = workload["parts"][-1]
    bench.run(workload, 0.001)  # This fills the cache of kernels.
    changing = partial(bench.run, workload, 1.5 * bench.seconds)
    yield from busy_share("a new case each round", gpu, changing)
    yield from serve_burn_in(bench, gpu)
