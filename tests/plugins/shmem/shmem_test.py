import os
import signal
from pathlib import Path

import pytest

from tests.support.product import children_of, is_alive, wait_for

DOUBLE = Path("tests/plugins/gpu_runtime/double.so").resolve()
GPUS = ["gpu:0000:01:00.0", "gpu:0000:02:00.0"]
EVERY_OP = ["add", "sub", "min", "max", "inc", "dec", "and", "or", "xor", "exchange", "cas"]
EVERY_TYPE = ["i32", "u32", "i64", "u64", "f32", "f64"]
ONE_ADD = {"op": "add", "type": "u64", "pattern": "same"}
COPY_FAULTS = {"stale", "early-flag", "bitflip", "neighbour", "lost", "truncated"}


def shmem(matrix, **settings):
    return {"plugin": "shmem", "matrix": matrix} | settings


def passed(run):
    assert run.code == 0, run.log
    cases = [case for case in run.report["cases"] if case["outcome"] == "pass"]
    assert all(case["operations"] > 0 for case in cases)
    return cases


def values(cases, key):
    return {str(case["matrix"][key]) for case in cases if key in case["matrix"]}


def faults_caught(atomburn, workload):
    run = atomburn.run(atomburn.config(workload), command="selftest")
    assert run.code == 0, run.report
    return {(row["op"], row["fault"]) for row in run.report["faults"] if row["caught"] > 0}


@pytest.fixture
def gpus(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ATOMBURN_GPU_BACK_END", str(DOUBLE))
    monkeypatch.setenv("GPU_DOUBLE_COUNT", "2")
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path_factory.getbasetemp()))


def test_the_default_matrix_passes(atomburn):
    cases = passed(atomburn.run(atomburn.config({"plugin": "shmem"}), "--only", "heap=host"))
    assert values(cases, "test") == {"put", "get", "atomics", "rma"}
    assert values(cases, "bytes") >= {"4", "7", "128", "65537", "4194304"}
    for case in cases:
        assert case["bytes"] == case["operations"] * int(case["matrix"].get("bytes", 0))
        assert case["contended"] > 0


@pytest.mark.parametrize("ranks", [2, 4])
def test_ranks_pass_on_a_single_core(atomburn, ranks):
    matrix = {"heap": "host", "ranks": ranks, "bytes": [4, "1MiB"], "op": ["add", "min"]}
    config = atomburn.config(shmem(ONE_ADD | matrix))
    core = {min(os.sched_getaffinity(0))}
    cases = passed(atomburn.run(config, preexec_fn=lambda: os.sched_setaffinity(0, core)))
    assert len(cases) == 8
    assert values(cases, "ranks") == {str(ranks)}


def test_rma_passes_every_operation_that_mpi_has(atomburn):
    matrix = {"test": "rma", "op": EVERY_OP, "type": EVERY_TYPE, "pattern": ["adjacent", "wide"]}
    cases = passed(atomburn.run(atomburn.config(shmem(matrix))))
    assert values(cases, "op") == set(EVERY_OP) - {"sub", "inc", "dec"}
    assert values(cases, "type") == set(EVERY_TYPE)
    # MPI forbids mixing in exchanges, and the words must still not settle.
    assert min(case["effective"] for case in cases if case["matrix"]["op"] == "min") > 0.05


def test_rma_spans_hosts_by_messages(atomburn, monkeypatch):
    monkeypatch.setenv("MPIR_CVAR_NOLOCAL", "1")  # MPICH then takes each rank for a host.
    matrix = ONE_ADD | {"test": "rma", "op": ["add", "max", "cas"]}
    hosts = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]
    cases = passed(atomburn.run(atomburn.config(shmem(matrix, hosts=hosts))))
    assert {len(case["parts"]) for case in cases} == {2, 3}


@pytest.mark.parametrize("ranks", [2, 4])
def test_planted_faults_are_caught_on_the_host(atomburn, ranks):
    matrix = ONE_ADD | {"heap": "host", "ranks": ranks, "bytes": [4, 65537]}
    caught = faults_caught(atomburn, shmem(matrix))
    assert caught >= {(test, fault) for test in ("put", "get") for fault in COPY_FAULTS}
    assert caught >= {("add", fault) for fault in ("lost", "stale", "bitflip", "neighbour")}


@pytest.mark.parametrize(
    ("test", "fault", "evidence", "witness"),
    [
        ("put", "stale", "is stale: it is left from message", "on a second read"),
        ("get", "misrouted", "is misplaced: it belongs at offset", "expected 0x"),
        ("put", "neighbour", "the guard byte at offset", "in the heap of rank"),
        ("atomics", "lost", "in the memory of rank", "fetched"),
        ("rma", "doubled", "in the memory of rank", "fetched"),
    ],
)
def test_evidence_says_what_happened(atomburn, test, fault, evidence, witness):
    matrix = ONE_ADD | {"test": test, "heap": "host", "bytes": 4096}
    run = atomburn.run(atomburn.config(shmem(matrix, inject={"fault": fault})))
    assert run.code == 1, run.log
    assert evidence in run.report["evidence"][0]["message"]
    assert witness in run.report["evidence"][0]["witness"]


@pytest.mark.parametrize("test", ["put", "atomics", "rma"])
def test_canaries_are_caught(atomburn, test):
    matrix = ONE_ADD | {"test": test, "heap": "host", "bytes": 128}
    daemon = atomburn.serve(atomburn.config(shmem(matrix)))
    wait_for(lambda: daemon.metric("canaries_total"))
    assert daemon.metric("canaries_total", result="missed") == 0
    assert daemon.metric("violations_total") == 0


def test_gpus_pass_alone_and_as_a_pair(atomburn, gpus):
    matrix = ONE_ADD | {"heap": "gpu", "bytes": [7, 65537], "threads": 7}
    cases = passed(atomburn.run(atomburn.config(shmem(matrix))))
    assert {tuple(case["parts"]) for case in cases} == {(GPUS[0],), (GPUS[1],), tuple(GPUS)}
    assert values(cases, "group") == {"thread", "warp", "block", "grid"}
    assert values(cases, "test") == {"put", "get", "atomics"}


@pytest.mark.parametrize(("mps", "grids"), [(False, {"2x3"}), (True, {"1x3"})])
def test_ranks_share_out_a_gpu_only_under_mps(atomburn, gpus, monkeypatch, tmp_path, mps, grids):
    log = tmp_path / "launches"
    monkeypatch.setenv("GPU_DOUBLE_MPS", str(int(mps)))
    monkeypatch.setenv("GPU_DOUBLE_LOG", str(log))
    matrix = {"test": "put", "heap": "gpu", "group": "grid", "threads": 3, "bytes": 128}
    passed(atomburn.run(atomburn.config(shmem(matrix, parts=GPUS[:1]))))
    assert {line.split()[-1] for line in log.read_text().splitlines()} == grids


def test_a_message_that_the_gpu_has_no_room_for_is_unsupported(atomburn, gpus):
    matrix = {"test": ["put", "get"], "heap": "gpu", "group": "grid", "threads": 16}
    workload = shmem(matrix | {"bytes": [128, "128MiB"]}, parts=GPUS[:1])
    run = atomburn.run(atomburn.config(workload))
    small, large = [], []
    for case in run.report["cases"]:
        (small if str(case["matrix"]["bytes"]) == "128" else large).append(case)
    assert [case["outcome"] for case in small] == ["pass", "pass"]
    assert ["needs 129 MiB of GPU memory" in case["reason"] for case in large] == [True, True]
    assert (run.code, run.outcomes) == (0, {"pass", "unsupported"}), run.log


def test_planted_faults_are_caught_on_gpus(atomburn, gpus):
    matrix = {"heap": "gpu", "ranks": 3, "group": ["warp", "grid"], "threads": 3, "bytes": 1001}
    caught = faults_caught(atomburn, shmem(ONE_ADD | matrix))
    assert caught >= {(test, fault) for test in ("put", "get") for fault in COPY_FAULTS}
    assert ("add", "lost") in caught


def test_a_gpu_that_loses_updates_is_found(atomburn, gpus, monkeypatch):
    monkeypatch.setenv("GPU_DOUBLE_FLAW", "torn")
    monkeypatch.setenv("GPU_DOUBLE_FLAWED", "1")
    run = atomburn.run(atomburn.config(shmem(ONE_ADD | {"test": "atomics", "heap": "gpu"})))
    assert run.code == 1, run.log
    assert [part["name"] for part in run.report["parts"] if part["state"] == "failed"] == [GPUS[1]]


def ranks_of(daemon):
    return [rank for launcher in children_of(daemon.process.pid) for rank in children_of(launcher)]


def shared_memory_of(pid):
    """The number and name of each shared mapping."""
    rows = [line.split(maxsplit=5) for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    return [(row[4], row[5]) for row in rows if row[1].endswith("s")]


def sockets_of(pid):
    links = (os.readlink(descriptor) for descriptor in Path(f"/proc/{pid}/fd").iterdir())
    return {link.removeprefix("socket:[").removesuffix("]") for link in links}


def rows_of(table):
    return [line.split() for line in Path(table).read_text().splitlines()[1:]]


def test_ranks_open_no_port_and_a_killed_one_leaves_nothing(atomburn):
    matrix = ONE_ADD | {"heap": "host", "ranks": 3, "bytes": 128}
    daemon = atomburn.serve(atomburn.config(shmem(matrix)))
    wait_for(lambda: daemon.metric("operations_total"))
    ranks = ranks_of(daemon)
    assert len(ranks) == 3
    tcp = {row[9] for row in rows_of("/proc/net/tcp")}
    assert not any(sockets_of(rank) & tcp for rank in ranks)
    mapped = [mapping for rank in ranks for mapping in shared_memory_of(rank)]
    files = {name.removesuffix(" (deleted)") for _, name in mapped if "/dev/shm/" in name}
    segments = {number for number, name in mapped if name.startswith("/SYSV")}
    assert any("mpich_shm" in name for name in files)

    os.kill(ranks[1], signal.SIGKILL)
    wait_for(lambda: daemon.metric("incidents_total", kind="crash"))
    wait_for(lambda: not any(is_alive(rank) for rank in ranks))
    assert not [name for name in files if Path(name).exists()]
    wait_for(lambda: not segments & {row[1] for row in rows_of("/proc/sysvipc/shm")})
    assert daemon.stop() == 0
