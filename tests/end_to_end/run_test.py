import os
import pty
import shlex
import signal
import subprocess

import pytest

from tests.support import described
from tests.support.described import GPUS
from tests.support.product import PROGRAM, children_of, is_alive, wait_for

ONE_CASE = {"op": "add", "type": "u32", "pattern": "same"}


def test_the_built_in_schedule_passes_on_every_cpu_case(atomburn):
    run = atomburn.run("--only", "plugin=cpu", "--duration", "1s")
    assert (run.code, run.report["verdict"], run.outcomes) == (0, "pass", {"pass"}), run.log
    assert len({tuple(case["matrix"].values()) for case in run.report["cases"]}) == 52 * 4
    assert all(case["effective"] > 0 and case["contended"] > 0 for case in run.report["cases"])
    assert run.report["operations"] == sum(case["operations"] for case in run.report["cases"])
    assert run.report["bound"] == 3 / run.report["operations"]


def test_a_drill_fails_names_the_part_and_gives_a_command_that_repeats_it(atomburn):
    drill = {"name": "it's, $(odd)", "plugin": "cpu", "inject": {"fault": "nonatomic"}}
    run = atomburn.run(atomburn.config(drill | {"matrix": ONE_CASE | {"op": ["add", "min"]}}))
    assert run.code == 1
    evidence = next(each for each in run.report["evidence"] if each["matrix"]["op"] == "min")
    assert evidence["cause"] == "drill"
    assert "fetched twice" in evidence["witness"]
    assert f"{evidence['parts'][0]} failed" in run.log

    again = atomburn.run(*shlex.split(evidence["command"])[2:-2])
    assert [case["matrix"] for case in again.report["cases"]] == [evidence["matrix"]]
    assert (again.code, again.report["seed"]) == (1, evidence["seed"])


def test_a_repeat_runs_only_its_own_parts_and_passes_once_the_fault_is_gone(atomburn):
    pairs = described.workload(parts=GPUS[:3], matrix={"agents": "pairs"})
    drill = pairs | {"inject": {"fault": "lost", "part": f"link:{GPUS[0]}+{GPUS[1]}"}}
    run = atomburn.run(described.config(atomburn, drill, expect={"gpu": 3}))
    evidence = next(each for each in run.report["evidence"] if each["parts"] == [GPUS[1], GPUS[0]])
    repeat = shlex.split(evidence["command"])[2:-2]
    [again] = atomburn.run(*repeat).report["evidence"]
    assert (again["parts"], again["seed"]) == (evidence["parts"], evidence["seed"])

    described.config(atomburn, pairs, expect={"gpu": 3})
    assert atomburn.run(*repeat).code == 0


@pytest.mark.parametrize(
    ("does", "outcome", "message"),
    [
        ("crash", "crash", "signal 11"),
        ("hang", "hang", "no round finished"),
        ("ignore-term", "hang", "no round finished"),
        ("garbage", "error", "malformed"),
        ("bad-status", "error", "malformed"),
        ("nothing", "error", "checked nothing"),
        ("throw", "error", "the driver said no"),
        ("never-overlap", "error", "proved nothing: no overlap"),
    ],
)
def test_a_bad_worker_costs_one_incident_and_the_rest_goes_on(atomburn, does, outcome, message):
    timeout = "2s" if outcome == "hang" else "60s"
    bad = described.workload("bad", matrix={"does": [does, "pass"]}, timeout=timeout)
    run = atomburn.run(described.config(atomburn, bad, described.workload("good", GPUS[1:2])))
    assert run.code == 3
    assert sorted(case["outcome"] for case in run.report["cases"]) == [outcome, "pass", "pass"]
    [incident] = run.report["incidents"]
    assert (incident["kind"], incident["count"], incident["matrix"]["does"]) == (outcome, 1, does)
    assert message in incident["message"]
    assert "last words" in incident["stderr"]
    assert {part["state"] for part in run.report["parts"]} <= {"ok", "incomplete", "untested"}


def test_what_a_plugin_prints_does_no_harm(atomburn):
    chatty = described.workload(matrix={"does": "chatter"})
    assert atomburn.run(described.config(atomburn, chatty, duration="1s")).code == 0


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_injected_hangs_and_crashes_are_incidents(atomburn, fault):
    drill = {"plugin": "cpu", "parts": "cpu:0", "matrix": ONE_CASE, "inject": {"fault": fault}}
    run = atomburn.run(atomburn.config(drill | {"timeout": "2s"}))
    assert (run.code, run.outcomes) == (3, {fault})


def test_a_drill_that_cannot_show_is_no_pass(atomburn):
    drill = {"plugin": "cpu", "matrix": {"op": "inc"}, "inject": {"fault": "misrouted"}}
    run = atomburn.run(atomburn.config(drill))
    assert (run.code, run.outcomes) == (3, {"unsupported"})


def test_a_workload_without_cases_is_incomplete_unless_optional(atomburn):
    good = {"plugin": "cpu", "matrix": ONE_CASE}
    empty = {"name": "empty", "plugin": "cpu", "matrix": {"op": "xor", "type": "f32"}}
    assert atomburn.run(atomburn.config(good, empty)).code == 3
    assert atomburn.run(atomburn.config(good, empty | {"optional": True})).code == 0
    assert atomburn.run(atomburn.config(good), "--expect", "gpu=1").code == 3


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "--only", "op=ad"], "matches nothing"),
        (["run", "--skip", "part=gpu:9"], "matches nothing"),
        (["run", "--only", "plugin=cpu", "--only", "op=xor", "--only", "type=f32"], "no case"),
        (["run", "--duration", "10"], "needs a unit"),
        (["run", "--json", "/no/such/folder/report"], "cannot write"),
        (["run", "/no/such/file"], "cannot read"),
        (["rnu"], "did you mean 'run'"),
        (["serve"], "CONFIG"),
        (["status", "--state-dir", "/no/such/folder"], "there is none"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(atomburn, arguments, complaint):
    done = atomburn.call(*arguments)
    assert done.returncode == 2
    assert complaint in done.stderr


def test_the_deadline_ends_a_hung_run_as_incomplete(atomburn):
    hung = described.workload(matrix={"does": "ignore-term"}, timeout="1h")
    run = atomburn.run(described.config(atomburn, hung), "--deadline", "3s")
    assert run.code == 3
    assert "deadline" in run.report["reasons"][0]


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 3)])
def test_no_worker_outlives_the_supervisor(atomburn, sent, code):
    hung = described.workload(parts=GPUS, matrix={"does": "ignore-term"}, timeout="1h")
    with subprocess.Popen([PROGRAM, "run", described.config(atomburn, hung)]) as run:
        workers = wait_for(lambda: len(found := children_of(run.pid)) == 8 and found)
        run.send_signal(sent)
    assert run.returncode == code
    wait_for(lambda: not any(map(is_alive, workers)))


def test_progress_is_live_only_on_a_terminal(atomburn):
    config = described.config(atomburn, described.workload(), duration="1s")
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, "run", config], stderr=theirs, env={"TERM": "xterm"}, check=True)
    assert b"\r\033[K0/1 cases" in os.read(ours, 65536)
    piped = atomburn.call("run", config)
    assert "0/1 cases" in piped.stderr and "\033" not in piped.stderr
    assert f"{GPUS[0]}  ok" in piped.stdout


@pytest.mark.parametrize("thing", [GPUS[2], f"link:{GPUS[1]}+{GPUS[3]}"])
def test_isolation_names_one_part_or_link(atomburn, thing):
    inject = {"fault": "lost", "part": thing}
    pairs = described.workload(parts=GPUS[:4], matrix={"agents": "pairs"}, inject=inject)
    run = atomburn.run(described.config(atomburn, pairs))
    blamed = [part for part in run.report["parts"] if part["state"] in ("failed", "suspect")]
    assert [(part["name"], part["state"]) for part in blamed] == [(thing, "failed")]


def test_selftest_catches_every_fault_and_shows_the_blind_spots(atomburn):
    run = atomburn.run("--only", "plugin=cpu", "--only", "pattern=same", command="selftest")
    assert run.code == 0, run.log
    assert len({row["fault"] for row in run.report["faults"] if row["caught"]}) == 15
    blind = {(row["op"], row["fault"]) for row in run.report["faults"] if row["blind"]}
    assert blind == {(op, "misrouted") for op in ("inc", "dec", "exchange")}


def test_selftest_reports_a_miss_when_the_check_is_weakened(atomburn):
    config = described.config(atomburn, described.workload(matrix={"does": "no-check"}))
    run = atomburn.run(config, command="selftest")
    assert run.code == 1
    assert "MISSED 1/1" in run.log
