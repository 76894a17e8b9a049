"""How much of the time a schedule keeps the first GPU busy."""

import shutil
import statistics
import subprocess
from collections.abc import Iterator

from bench.gpu import first_gpu
from bench.harness import PROGRAM, TREE, Bench, CannotRunHere, Row, output_of

BURN_IN = TREE / "share/atomburn/burn-in.yaml"


def busy_share(name: str, gpu: str, seconds: float, *run: object) -> Iterator[Row]:
    """The driver's own figure."""
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "100"]
    watch = ["nvidia-smi", "-i", gpu.removeprefix("gpu:"), *query]
    output_of(PROGRAM, "run", *run, "--duration", "1ms")  # This fills the cache of kernels.
    with subprocess.Popen(watch, stdout=subprocess.PIPE) as watcher:
        try:
            output_of(PROGRAM, "run", *run, "--duration", f"{seconds:.0f}s")
        finally:
            watcher.terminate()
        samples = [int(line) / 100 for line in watcher.communicate()[0].split()]
    active = [at for at, sample in enumerate(samples) if sample > 0]
    # The driver averages over up to a second, so that much at each end covers start-up or exit.
    inside = samples[active[0] + 10 : active[-1] - 10]
    if inside:
        note = f"idle for {(len(inside) - sum(inside)) / 10:.1f} s of {len(inside) / 10:.0f}"
        yield Row(f"busy, {name}", "share", statistics.mean(inside), "always busy", 1, note)


def measure(bench: Bench) -> Iterator[Row]:
    if not shutil.which("nvidia-smi"):
        raise CannotRunHere("there is no nvidia-smi")
    workload = first_gpu()
    gpu = workload["parts"][-1]
    yield from busy_share("a new case each round", gpu, 1.5 * bench.seconds, bench.config(workload))
    # A short run would give the hourly workloads as much time as the others.
    hourly = ["--skip", "workload=gpu-fixed,gpu-host-memory", "--skip", "memory=managed"]
    yield from busy_share("burn-in.yaml", gpu, 18 * bench.seconds, BURN_IN, *hourly)
