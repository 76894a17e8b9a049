"""Real verbs, in one boot of the guest, from the tarball and without the build environment."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.guest.guest import Guest
from tests.guest.product import Atomburn

RXE0, RXE1 = NICS = ["nic:rxe0/1", "nic:rxe1/1"]
ADD = {"op": "add", "type": "u64", "pattern": "same"}
TRANSPORTS = ["verbs", "ucx"]
CUT_CABLE = """nft 'add table cut
    add chain cut wires { type filter hook input priority 0; }
    add rule cut wires iifname "wire*" udp dport 4791 drop'"""
MEND_CABLE = "nft flush ruleset"
ADD_UNPLUGGED = "ip link add spare type veth peer other; rdma link add rxe2 type rxe netdev spare"
REMOVE_UNPLUGGED = "rdma link delete rxe2; ip link delete spare"
# Stands in for ssh. A host sees only the device of its own name.
ENTER_HOST = r"""#!/bin/bash -e
[[ $1 == -x ]] && shift
exec unshare --mount --uts sh -c "hostname $1
  for device in /sys/class/infiniband/*; do
    [ \${device##*/} = $1 ] || mount -t tmpfs none \$device/ports
  done
  exec ${*:2}"
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with Guest(tmp_path_factory.mktemp("guest")) as guest:
        guest.run(["tar", "-xf", Path("atomburn.tar.gz").resolve(), "-C", "/opt"])
        yield guest


@pytest.fixture
def atomburn(guest, tmp_path):
    return Atomburn(guest, "/opt/atomburn/bin/atomburn", state=f"/mnt/{tmp_path.name}")


@pytest.fixture
def as_hosts(guest):
    launcher = guest.folder / "enter_host"
    launcher.write_text(ENTER_HOST)
    launcher.chmod(0o755)
    return ["env", "HYDRA_LAUNCHER=ssh", f"HYDRA_LAUNCHER_EXEC={launcher}"]


@contextmanager
def meanwhile(guest, change, undo):
    try:
        guest.run(change)
        yield
    finally:
        guest.run(undo)


def rdma(**matrix):
    return {"plugin": "rdma", "matrix": matrix}


def cases_with(run, outcome):
    return [case for case in run.report["cases"] if case["outcome"] == outcome]


def routes(cases):
    return {(case["matrix"]["transport"], *case["parts"]) for case in cases}


def on_both_transports(*part_lists):
    return {(transport, *parts) for transport in TRANSPORTS for parts in part_lists}


def test_the_default_matrix_passes_on_each_device_and_across_both(atomburn):
    run = atomburn.run(atomburn.config({"plugin": "rdma"}, expect={"nic": 2, "nic_peers": 1}))
    assert run.code == 0, run.log
    passed = cases_with(run, "pass")
    assert routes(passed) == on_both_transports([RXE0], [RXE1], NICS)
    assert len(passed) == 6 * 2 * 4  # Routes; add and cas; patterns.
    assert {case["note"] for case in passed} == {"", "through UCX's rc_verbs"}
    assert "libibverbs" not in run.log and "UCX  " not in run.log


def test_any_depth_passes_and_inline_replies_are_unsupported(atomburn):
    matrix = ADD | {"op": "cas", "depth": [1, 7, 1024], "inline_reply": ["default", 64]}
    run = atomburn.run(atomburn.config(rdma(**matrix) | {"parts": [RXE0]}))
    assert (run.code, len(cases_with(run, "pass"))) == (0, 6), run.log
    assert {case["reason"] for case in cases_with(run, "unsupported")} == {
        "only mlx5 adapters put replies inside completions"
    }


def test_a_bad_network_causes_no_violation(atomburn, guest):
    each_wire = "for wire in wire0 wire1; do tc qdisc {} dev $wire root {}; done"
    netem = "netem loss 0.5% duplicate 5% delay 200us reorder 95%"
    counters = "cat /sys/class/infiniband/rxe1/ports/1/hw_counters/{duplicate,out_of_seq}_request"
    config = atomburn.config(rdma(op=["add", "cas"], type="u64", pattern="same"))
    with meanwhile(guest, each_wire.format("add", netem), each_wire.format("del", "")):
        run = atomburn.run(config, "--duration", "4s")
    assert run.report["violations"] == 0
    assert routes(cases_with(run, "pass")) >= on_both_transports(NICS), run.log
    assert all(int(count) > 0 for count in guest.run(counters).stdout.split())


@pytest.mark.parametrize(
    ("transport", "status"), [("verbs", "retry counter exceeded"), ("ucx", "Endpoint timeout")]
)
def test_a_cut_cable_is_an_error_and_stress_resumes(atomburn, guest, transport, status):
    config = atomburn.config(rdma(**ADD, transport=transport) | {"turn": "2s"}, volatile_state=True)

    def checked_across():
        cases = atomburn.run("--state-dir", atomburn.state, command="report").report["cases"]
        return next(case["operations"] for case in cases if case["parts"] == NICS)

    # The quota puts the cut in the middle of a turn. It lasts until a new worker has failed too.
    with meanwhile(guest, CUT_CABLE.replace("drop", "quota over 2 mbytes drop"), MEND_CABLE):
        daemon = atomburn.serve(config)
        guest.wait_for(lambda: daemon.metric("incidents_total", kind="error") >= 2)
        before = checked_across()
    try:
        guest.wait_for(lambda: checked_across() > before)
        assert daemon.metric("violations_total") == 0
        assert daemon.metric("incidents_total", kind="hang") == 0
        assert daemon.metric("canaries_total", result="caught") > 0
        assert daemon.metric("canaries_total", result="missed") == 0
    finally:
        daemon.stop()
    assert re.search(f"from nic:rxe./1 to nic:rxe./1: .*{status}", daemon.process.stderr)


def test_separate_rails_fail_only_the_expected_peers(atomburn, guest):
    config = atomburn.config(rdma(**ADD))
    with meanwhile(guest, CUT_CABLE, MEND_CABLE):
        run = atomburn.run(config)
        assert atomburn.run(config, "--expect", "nic_peers=1").code == 3
    assert run.code == 0, run.log
    unsupported = cases_with(run, "unsupported")
    assert routes(unsupported) == on_both_transports(NICS)
    assert all("not reachable" in case["reason"] for case in unsupported)


def test_host_and_nic_is_unsupported_and_really_loses_updates(atomburn):
    workload = rdma(**ADD, transport="verbs", agents="host+nic", senders=1) | {
        "parts": [RXE0, "cpu:0"]
    }
    run = atomburn.run(atomburn.config(workload))
    assert (run.code, run.outcomes) == (3, {"unsupported"})
    assert "IBV_ATOMIC_GLOB" in run.report["cases"][0]["reason"]

    # An update is lost only while both emulated processors run at once.
    forced = atomburn.config(workload | {"force": True})
    runs = (atomburn.run(forced, "--duration", "2s") for _ in range(30))
    run = next(run for run in runs if run.code != 0)
    assert run.code == 1, run.log
    assert {finding["cause"] for finding in run.report["evidence"]} == {"forced"}


def test_selftest_catches_every_fault(atomburn):
    done = atomburn.call("selftest", "--only", "plugin=rdma", "--seeds", 1)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "cas" in done.stdout


def test_isolation_names_the_faulty_device_with_its_evidence(atomburn):
    workload = rdma(**ADD, transport="verbs") | {"inject": {"fault": "lost", "part": RXE1}}
    run = atomburn.run(atomburn.config(workload))
    assert run.code == 1, run.log
    states = {part["name"]: part["state"] for part in run.report["parts"]}
    assert (states[RXE0], states[RXE1]) == ("ok", "failed")
    finding = next(found for found in run.report["evidence"] if found["parts"] == [RXE1])
    assert "fetched" in finding["witness"]
    assert finding["hardware"][0]["model"] == "rxe"
    assert finding["hardware"][0]["serial"] == "0000:00ff:fe00:0002"
    assert {"rdma-core", "UCX"} <= finding["versions"].keys()


def test_two_hosts_with_a_device_each_pass_and_catch_faults(atomburn, guest, as_hosts):
    prefix = [*as_hosts, "UCX_LOG_LEVEL=debug", f"UCX_LOG_FILE={guest.folder}/ucx-%p.log"]
    ends = [f"rxe0/{RXE0}", f"rxe1/{RXE1}"]

    def lanes_of_mpi():
        logs = guest.run("cat ucx-*.log; rm ucx-*.log").stdout
        return set(re.findall(r"created interface\S+ using (\S+)", logs)) - {"self/memory"}

    workload = rdma(type="u64", pattern=["same", "wide"], senders=2) | {"hosts": ["rxe0", "rxe1"]}
    run = atomburn.run(atomburn.config(workload), prefix=prefix)
    assert run.code == 0, run.log
    assert routes(cases_with(run, "pass")) == on_both_transports(ends)
    assert {lane.partition("/")[0] for lane in lanes_of_mpi()} == {"tcp"}

    workload |= rdma(**ADD, transport="verbs") | {"inject": {"fault": "lost"}}
    run = atomburn.run(atomburn.config(workload), prefix=[*prefix, "HYDRA_IFACE=wire1"])
    assert run.code == 1, run.log
    assert "fetched" in run.report["evidence"][0]["witness"]
    assert lanes_of_mpi() == {"tcp/wire1"}


def test_optional_excuses_a_host_without_an_adapter_but_no_unplugged_one(atomburn, guest, as_hosts):
    rack = {"hosts": ["rxe0", "rxe1", "rxe2", "bare"], "optional": True}
    config = atomburn.config(rdma(**ADD, transport="verbs") | rack)
    with meanwhile(guest, ADD_UNPLUGGED, REMOVE_UNPLUGGED):
        run = atomburn.run(config, prefix=as_hosts)
    assert run.code == 3, run.log
    (reason,) = run.report["reasons"]
    assert "rxe2/nic:rxe2/1: the port is down" in reason


def test_a_rack_with_every_port_down_is_no_pass_even_if_optional(atomburn, guest):
    rack = {"name": "fabric", "hosts": "127.0.0.[1-2]", "parts": ["nic:rxe2/1"], "optional": True}
    config = atomburn.config(rdma(**ADD, transport="verbs") | rack, {"plugin": "cpu"})
    with meanwhile(guest, ADD_UNPLUGGED, REMOVE_UNPLUGGED):
        run = atomburn.run(config)
    assert run.code == 3, run.log
    (reason,) = run.report["reasons"]
    assert "nic:rxe2/1: the port is down" in reason


def test_three_hosts_meet_in_pairs_and_then_all_together(atomburn):
    hosts = {"hosts": "127.0.0.[1-3]", "parts": [RXE0]}
    run = atomburn.run(atomburn.config(rdma(**ADD, transport="verbs", senders=2) | hosts))
    assert run.code == 0, run.log
    assert sorted(len(case["parts"]) for case in cases_with(run, "pass")) == [2, 2, 2, 3]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_memlock_limit_is_named_with_its_cure(atomburn, transport):
    config = atomburn.config(rdma(**ADD, transport=transport) | {"parts": [RXE0]})
    run = atomburn.run(
        config, prefix=["prlimit", "--memlock=4096", "setpriv", "--bounding-set=-ipc_lock"]
    )
    assert (run.code, run.outcomes) == (3, {"error"})
    assert "limited to 4 KiB: raise that with `ulimit -l" in run.report["cases"][0]["reason"]


def test_a_device_without_permission_bars_a_pass(atomburn, guest):
    config = atomburn.config(rdma(**ADD, transport="verbs"))
    with meanwhile(guest, "chmod 0 /dev/infiniband/uverbs1", "chmod 666 /dev/infiniband/uverbs1"):
        run = atomburn.run(config, prefix=["setpriv", "--bounding-set=-dac_override"])
    assert run.code == 3
    assert "let this user read and write /dev/infiniband/uverbs1" in str(run.report["reasons"])


def test_a_port_that_is_down_is_unsupported_and_not_counted(atomburn, guest):
    config = atomburn.config(rdma(**ADD, transport="verbs"))
    with meanwhile(guest, ADD_UNPLUGGED, REMOVE_UNPLUGGED):
        run = atomburn.run(config, "--expect", "nic=3")
    assert run.code == 3
    (case,) = cases_with(run, "unsupported")
    assert case["parts"] == ["nic:rxe2/1"] and "the port is down" in case["reason"]
