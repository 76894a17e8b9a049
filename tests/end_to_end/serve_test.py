import os
import random
import resource
import signal
import time

from tests.support import described
from tests.support.described import GPUS
from tests.support.product import children_of, is_alive, wait_for

DRILL = described.workload("drill", GPUS[1:2], inject={"fault": "lost"}, turn="200ms")


def verdict_is(daemon, verdict):
    return wait_for(lambda: daemon.metric("verdict", verdict=verdict) == 1)


def stored(atomburn):
    return atomburn.run("--state-dir", atomburn.state, command="report").report


def test_counters_rise_until_the_duration_and_a_clean_stop_changes_nothing(atomburn):
    config = atomburn.config({"plugin": "cpu", "matrix": {"op": "add"}}, duration="2s")
    daemon = atomburn.serve(config)
    verdict_is(daemon, "pass")
    wait_for(lambda: daemon.metric("part_busy") == 0)
    operations = daemon.metric("operations_total", op="add")
    assert operations > 0
    assert daemon.metric("canaries_total", result="caught") > 0
    assert daemon.metric("violations_total") == daemon.metric("part_violations_total") == 0
    assert daemon.stop() == 0
    assert "verdict: pass" in atomburn.on_state("status").stdout
    again = atomburn.serve(config)
    assert again.metric("operations_total") == operations
    assert again.metric("verdict", verdict="pass") == 1


def test_a_failure_lasts_until_clear_with_the_daemon_running_or_stopped(atomburn):
    config = described.config(atomburn, described.workload(), DRILL | {"every": "1h"})
    daemon = atomburn.serve(config)
    wait_for(lambda: (found := stored(atomburn)["evidence"]) and found[0]["witness"])
    assert daemon.metric("part_failed", part=GPUS[1], cause="drill") == daemon.metric("part_failed")
    assert atomburn.on_state("clear", "gpu:7").returncode == 2
    assert atomburn.on_state("clear", GPUS[0]).returncode == 0
    assert daemon.metric("part_failed") == 1
    daemon.stop()
    assert atomburn.on_state("clear", "--drills").returncode == 0

    daemon = atomburn.serve(config)
    assert daemon.metric("part_failed") == 0 < daemon.metric("violations_total", cause="drill")
    [evidence] = stored(atomburn)["evidence"]
    assert evidence["cleared"] and evidence["hardware"][0]["serial"] == "gpu1"


def test_pause_frees_the_parts_and_survives_a_restart(atomburn):
    config = described.config(atomburn, described.workload())
    daemon = atomburn.serve(config)
    atomburn.on_state("pause")
    wait_for(lambda: daemon.metric("paused") and not children_of(daemon.process.pid))
    daemon.stop()
    daemon = atomburn.serve(config)
    assert (daemon.metric("paused"), daemon.metric("part_busy")) == (1, 0)
    atomburn.on_state("resume")
    wait_for(lambda: daemon.metric("part_busy") == 1)
    assert daemon.metric("incidents_total") == 0


def test_a_reload_keeps_unchanged_workers_and_survives_a_bad_file(atomburn):
    kept = described.workload(turn="1h")
    config = described.config(atomburn, kept)
    daemon = atomburn.serve(config)
    [worker] = wait_for(lambda: children_of(daemon.process.pid))
    config.write_text("workloads: [")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.metric("config_reload_successful") == 0)
    described.config(atomburn, kept, described.workload("added", GPUS[1:2]))
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.metric("operations_total", workload="added") > 0)
    assert daemon.metric("config_reload_successful") == 1
    assert is_alive(worker)


def test_a_second_daemon_is_refused(atomburn):
    config = described.config(atomburn, described.workload())
    daemon = atomburn.serve(config)
    same_state = atomburn.on_state("serve", config)
    assert same_state.returncode == 2 and "another atomburn is using" in same_state.stderr
    flags = ["--listen", f"127.0.0.1:{daemon.port}", "--state-dir", atomburn.folder / "other"]
    same_port = atomburn.call("serve", config, *flags)
    assert same_port.returncode == 2 and "already in use" in same_port.stderr


def test_a_short_run_cannot_turn_a_burn_in_into_a_pass(atomburn):
    config = described.config(atomburn, described.workload(), duration="72h")
    atomburn.serve(config).stop()
    assert atomburn.on_state("run", config, "--duration", "1ms").returncode == 2
    assert stored(atomburn)["verdict"] == "running"


def test_a_pause_does_not_hide_a_hang(atomburn):
    hung = described.workload(matrix={"does": "hang"}, timeout="10s")
    daemon = atomburn.serve(described.config(atomburn, hung))
    wait_for(lambda: children_of(daemon.process.pid))
    time.sleep(5)
    atomburn.on_state("pause")
    wait_for(lambda: daemon.metric("incidents_total", kind="hang"))


def test_a_missed_canary_makes_the_verdict_incomplete_and_blames_no_part(atomburn):
    blind = described.workload(matrix={"does": "no-check"})
    daemon = atomburn.serve(described.config(atomburn, blind))
    verdict_is(daemon, "incomplete")
    assert daemon.metric("canaries_total", result="missed") > 0
    assert daemon.metric("violations_total") == daemon.metric("part_open_incidents") == 0


def test_a_killed_daemons_case_is_interrupted_unless_announced(atomburn):
    config = described.config(atomburn, described.workload(matrix={"op": "xor"}))
    for announced, expected in [(True, 0), (False, 1)]:
        daemon = atomburn.serve(config)
        wait_for(lambda daemon=daemon: daemon.metric("part_busy"))
        if announced:
            atomburn.on_state("expect-reboot")
        daemon.process.kill()
        daemon.process.wait()
        assert len(stored(atomburn)["incidents"]) == expected
    assert stored(atomburn)["incidents"][0]["matrix"]["op"] == "xor"
    daemon = atomburn.serve(config)
    assert daemon.metric("incidents_total", kind="interrupted") == 1
    assert daemon.metric("verdict", verdict="incomplete") == 1


def test_no_counter_steps_back_and_no_failure_is_lost_over_many_kills(atomburn):
    """KILLS makes it longer."""
    config = described.config(atomburn, described.workload(turn="100ms"), DRILL)
    pauses, shown = random.Random(1), {}
    for _ in range(int(os.environ.get("KILLS", "25"))):
        daemon = atomburn.serve(config)
        for pause in (0, pauses.uniform(0, 0.6)):
            time.sleep(pause)
            series = daemon.series()
            assert all(series[name] >= value for name, value in shown.items())
            shown = {name: series[name] for name in series if "_total" in name or "failed" in name}
        time.sleep(pauses.uniform(0, 0.02))
        daemon.process.kill()
        daemon.process.wait()
    violations = sum(shown[name] for name in shown if name.startswith("atomburn_violations"))
    assert 0 < violations <= sum(each["count"] for each in stored(atomburn)["evidence"])


def test_a_full_store_is_reported_and_violations_still_reach_the_metrics(atomburn):
    daemon = atomburn.serve(described.config(atomburn, DRILL))
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, unlimited))
    wait_for(lambda: daemon.metric("store_healthy") == 0)
    before = daemon.metric("violations_total")
    wait_for(lambda: daemon.metric("violations_total") > before)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_for(lambda: daemon.metric("store_healthy") == 1)
    assert stored(atomburn)["violations"] > before


def test_a_damaged_store_is_reported_and_left_alone(atomburn):
    atomburn.state.mkdir()
    (atomburn.state / "state.db").write_text("no database" * 1000)
    daemon = atomburn.serve(described.config(atomburn, DRILL))
    wait_for(lambda: daemon.metric("part_failed") == 1)
    assert daemon.metric("store_healthy") == 0
    assert "not being saved" in daemon.log.read_text()
    assert (atomburn.state / "state.db").read_text() == "no database" * 1000
    assert atomburn.on_state("status").returncode == 2
