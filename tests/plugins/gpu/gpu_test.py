"""The gpu plugin through the installed program, on the test double and on made-up PCI buses."""

import os
from pathlib import Path

import pytest

DOUBLE = Path("tests/plugins/gpu_runtime/double.so").resolve()
ADD = {"op": "add", "type": "u32", "pattern": "adjacent"}
GPUS = [f"gpu:0000:0{bus}:00.0" for bus in (1, 2, 3)]


@pytest.fixture(autouse=True)
def machine(monkeypatch, tmp_path):
    monkeypatch.setenv("ATOMBURN_GPU_BACK_END", str(DOUBLE))
    monkeypatch.setenv("ATOMBURN_SYSFS", str(tmp_path / "sys"))
    monkeypatch.setenv("CACHE_DIRECTORY", os.environ["TEST_TMPDIR"])


def workload(matrix=None, **options):
    return {"plugin": "gpu", "matrix": ADD | (matrix or {})} | options


def test_every_gpu_and_pair_is_tested(atomburn, monkeypatch):
    monkeypatch.setenv("GPU_DOUBLE_COUNT", "3")
    matrix = {"test": ["contend", "edges"], "agents": ["gpu", "peers"]}
    run = atomburn.run(atomburn.config(workload(matrix), expect={"gpu": 3, "gpu_peers": 2}))
    assert (run.code, run.outcomes) == (0, {"pass"}), run.log
    assert sorted(len(case["parts"]) for case in run.report["cases"]) == [1] * 6 + [2] * 3 + [3]


def test_a_drill_names_the_gpu_with_its_identity_and_a_witness(atomburn):
    run = atomburn.run(atomburn.config(workload(inject={"fault": "lost"})))
    [evidence] = run.report["evidence"]
    assert (run.code, evidence["suspects"]) == (1, GPUS[:1])
    assert evidence["hardware"][0]["serial"] == "D0"
    assert "double driver" in evidence["versions"]
    assert "fetched" in evidence["witness"]


def test_host_threads_without_native_atomics_run_only_when_forced(atomburn, monkeypatch):
    monkeypatch.setenv("GPU_DOUBLE_LINKS", "pcie")
    matrix = {"agents": "host+gpu", "host_threads": 1}
    run = atomburn.run(atomburn.config(workload(matrix)))
    assert (run.code, run.outcomes) == (3, {"unsupported"})
    assert "hostNativeAtomicSupported" in run.report["cases"][0]["reason"]
    assert atomburn.run(atomburn.config(workload(matrix, force=True))).outcomes == {"pass"}


def test_no_memory_is_an_error_and_no_violation(atomburn, monkeypatch):
    monkeypatch.setenv("GPU_DOUBLE_FLAW", "full")
    run = atomburn.run(atomburn.config(workload()))
    assert (run.code, run.outcomes, run.report["violations"]) == (3, {"error"}, 0)
    assert "out of memory" in run.report["cases"][0]["reason"]


def test_a_gpu_that_no_runtime_opens_bars_a_pass_until_it_is_skipped(atomburn, tmp_path):
    card = tmp_path / "sys/bus/pci/devices/0000:c1:00.0"
    card.mkdir(parents=True)
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    config = atomburn.config(workload(optional=True))
    run = atomburn.run(config)
    assert run.code == 3
    assert "--skip part=gpu:0000:c1:00.0" in " ".join(run.report["reasons"])
    assert atomburn.run(config, "--skip", "part=gpu:0000:c1:00.0").code == 0


def test_without_a_gpu_the_case_is_unsupported_with_the_cause(atomburn, monkeypatch):
    monkeypatch.delenv("ATOMBURN_GPU_BACK_END")
    monkeypatch.setenv("CUDA_PATH", os.environ["CONDA_PREFIX"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "-1")
    run = atomburn.run(atomburn.config(workload()))
    assert (run.code, run.outcomes) == (3, {"unsupported"})
    assert "cudaGetDeviceCount failed" in run.report["cases"][0]["reason"]
