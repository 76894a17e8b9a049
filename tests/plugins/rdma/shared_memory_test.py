"""The fallback to UCX's shared-memory transport, which is all that runs without an adapter."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    any(Path("/sys/class/infiniband").glob("*")), reason="an adapter takes the fallback's place"
)

FETCH_OPS = {"transport": "ucx", "op": ["add", "xor"], "type": ["u32", "u64"], "pattern": "same"}


def rdma(**matrix):
    return {"plugin": "rdma", "matrix": matrix}


def kinds(cases):
    return {(case["matrix"]["op"], case["matrix"]["type"]) for case in cases}


def test_the_default_matrix_passes_and_says_that_no_nic_was_tested(atomburn):
    run = atomburn.run(atomburn.config({"plugin": "rdma"}))
    assert run.code == 0, run.log
    passed = [case for case in run.report["cases"] if case["outcome"] == "pass"]
    ops = ["add", "and", "or", "xor", "exchange", "cas"]
    assert kinds(passed) == {(op, type) for op in ops for type in ["u32", "u64"]}
    assert len(passed) == 12 * 4
    for case in passed:
        assert "no NIC was tested" in case["note"]
        assert case["effective"] > 0 and case["contended"] > 0
    assert {"UCX", "rdma-core", "MPI"} <= run.report["versions"]["rdma"].keys()


def test_the_fallback_is_no_nic(atomburn):
    assert atomburn.run(atomburn.config(rdma(**FETCH_OPS)), "--expect", "nic=1").code == 3


def test_signed_words_and_any_number_of_senders_pass(atomburn):
    matrix = rdma(transport="ucx", type=["i32", "i64"], pattern="adjacent", senders=[1, 7])
    run = atomburn.run(atomburn.config(matrix))
    assert (run.code, run.outcomes, len(run.report["cases"])) == (0, {"pass"}, 24), run.log


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        ({"transport": "verbs"}, "no RDMA adapter"),
        ({"agents": "host+nic"}, "no RDMA adapter"),
        ({"transport": "ucx", "inline_reply": 32}, "only mlx5"),
        ({"transport": "ucx", "op": "min"}, "natively"),
        ({"transport": "ucx", "op": "add", "type": "f64"}, "natively"),
    ],
)
def test_what_cannot_run_says_why_and_is_no_pass(atomburn, matrix, reason):
    run = atomburn.run(atomburn.config(rdma(**matrix)))
    assert (run.code, run.outcomes) == (3, {"unsupported"})
    assert all(reason in case["reason"] for case in run.report["cases"])


def test_selftest_catches_every_fault(atomburn):
    config = atomburn.config(rdma(pattern=["same", "wide"], senders=2))
    done = atomburn.call("selftest", config, "--seeds", 2)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "xor" in done.stdout


@pytest.mark.parametrize(("fault", "cases"), [("lost", 4), ("lost-pair", 2)])
def test_lost_updates_are_violations_with_a_witness(atomburn, fault, cases):
    matrix = FETCH_OPS | ({"op": "xor"} if fault == "lost-pair" else {})
    run = atomburn.run(atomburn.config(rdma(**matrix) | {"inject": {"fault": fault}}))
    assert (run.code, run.outcomes, len(run.report["cases"])) == (1, {"violation"}, cases)
    assert any("fetched" in finding["witness"] for finding in run.report["evidence"])


def test_guards_beside_both_the_words_and_the_replies_are_checked(atomburn):
    workload = rdma(**FETCH_OPS) | {"inject": {"fault": "neighbour"}}
    reports = (atomburn.run(atomburn.config(workload), "--seed", seed).report for seed in range(4))
    messages = " ".join(found["message"] for report in reports for found in report["evidence"])
    assert "the guard byte at offset" in messages
    assert "guard bytes beside the replies" in messages
