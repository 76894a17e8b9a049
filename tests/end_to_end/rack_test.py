import itertools
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.product import PROGRAM, TREE, wait_for
from tests.support.rack import Rack

RMA = {"test": "rma", "op": "add", "type": "u64", "pattern": "same"}


@pytest.fixture
def rack(tmp_path):
    hosts = Rack(tmp_path, 4)
    yield hosts
    hosts.close()


def start(rack, *arguments):
    command = [*rack.on_first_host, PROGRAM, *arguments, "--hosts", ",".join(rack.hosts)]
    return subprocess.Popen(command, env=rack.environment, stdout=subprocess.PIPE)


def test_every_pair_of_four_hosts_passes_and_then_all_together(rack):
    only = [word for key, value in RMA.items() for word in ("--only", f"{key}={value}")]
    schedule = TREE / "share/atomburn/rack.yaml"
    run = start(rack, "run", schedule, *only, "--duration", "1s", "--json", "-")
    report = json.loads(run.communicate()[0])
    assert run.returncode == 0
    parts = [f"{host}/cpu:0" for host in rack.hosts]
    met = {tuple(case["parts"]) for case in report["cases"] if case["outcome"] == "pass"}
    assert met == {*itertools.combinations(parts, 2), tuple(parts)}


def test_a_host_that_ssh_cannot_reach_is_named_in_the_words_of_ssh(atomburn, rack):
    rack.hosts[2:] = ["192.0.2.99"]
    config = atomburn.config({"plugin": "shmem", "matrix": RMA})
    run = start(rack, "run", config, "--duration", "1s")
    summary = run.communicate()[0].decode()
    assert run.returncode == 3
    assert "ssh: no route to 192.0.2.99" in summary


@pytest.mark.parametrize(("harm", "kind"), [("kill", "crash"), ("cut", "hang")])
def test_a_lost_rank_or_host_is_named_and_the_other_pair_goes_on(atomburn, rack, harm, kind):
    shared_memory = set(Path("/dev/shm").iterdir())
    config = atomburn.config({"plugin": "shmem", "matrix": RMA, "timeout": "6s", "turn": "1h"})
    daemon = start(rack, "serve", config, "--state-dir", atomburn.state)

    def report():
        return atomburn.run("--state-dir", atomburn.state, command="report").report

    def operations():
        return {part["name"]: part["operations"] for part in report().get("parts", [])}

    try:
        wait_for(lambda: len(counts := operations()) == 4 and all(counts.values()))
        victim = rack.hosts[2]
        if harm == "cut":
            rack.cut_off(victim)
        else:
            [rank] = [
                pid for pid, line in rack.processes_on(victim).items() if "\0worker\0" in line
            ]
            os.kill(rank, signal.SIGKILL)
        incident = wait_for(lambda: report()["incidents"])[0]
        assert (incident["kind"], incident["suspects"]) == (kind, [f"{victim}/cpu:0"]), incident
        assert victim in incident["message"]
        spared = next(part for part in operations() if part not in incident["parts"])
        before = operations()[spared]
        wait_for(lambda: operations()[spared] > before)
    finally:
        daemon.kill()
        daemon.communicate()
    wait_for(lambda: not any(map(rack.processes_on, rack.hosts)), 120)
    assert not set(Path("/dev/shm").iterdir()) - shared_memory
