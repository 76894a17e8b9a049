import json
import os
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from monitoring.alerts import ALERTS
from monitoring.generate import files
from tests.support import described
from tests.support.described import GPUS
from tests.support.product import TREE, free_port, wait_for

TOOLS = Path(os.environ["ATOMBURN_CACHE"]) / "monitoring/usr/bin"
# Debian's Alertmanager reads its templates from /usr/share, and here it is only unpacked.
BIND_SHARE = 'mount --bind "$0" /usr/share && exec "$@"'
AS_INSTALLED = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    BIND_SHARE,
    TOOLS.parent / "share",
]
SHIPPED = TREE / "share/atomburn/monitoring"
# As the vendors' exporters name the first and the second described GPU.
EXPORTED = b"""DCGM_FI_DEV_GPU_TEMP{gpu="0",pci_bus_id="00000000:00:00.0"} 61
DCGM_FI_DEV_ECC_DBE_VOL_TOTAL{gpu="0",pci_bus_id="00000000:00:00.0"} 2
amd_gpu_junction_temperature{gpu_id="1",serial_number="gpu1"} 72
gpu_ecc_uncorrect_total{gpu_id="1",serial_number="gpu1"} 3
"""


def promtool(*arguments, **options):
    command = [TOOLS / "promtool", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


class Neighbour(BaseHTTPRequestHandler):
    """Both the webhook and the GPU exporters."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.alerts += body["alerts"]
        self.do_GET()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(EXPORTED)

    def log_message(self, *_):
        pass


class Stack:
    """Prometheus and Alertmanager on loopback, with the shipped rules."""

    def __init__(self, folder, clean_up, daemons):
        self.folder, self.clean_up = folder, clean_up
        self.neighbour = ThreadingHTTPServer(("127.0.0.1", 0), Neighbour)
        self.neighbour.alerts = []
        threading.Thread(target=self.neighbour.serve_forever, daemon=True).start()
        clean_up.callback(self.neighbour.shutdown)
        neighbour = f"127.0.0.1:{self.neighbour.server_port}"

        route = {
            "receiver": "hook",
            "group_by": ["..."],
            "group_wait": "0s",
            "group_interval": "1s",
        }
        hook = {"name": "hook", "webhook_configs": [{"url": f"http://{neighbour}/"}]}
        manager = self.start(
            "prometheus-alertmanager",
            {"route": route, "receivers": [hook]},
            f"--storage.path={folder}/alerts",
            "--cluster.listen-address=",
        )

        config = yaml.safe_load((SHIPPED / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(SHIPPED / "prometheus" / name) for name in config["rule_files"]]
        config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [manager]}]
        nodes, exporters = config["scrape_configs"]
        nodes["static_configs"] = [{"targets": [f"127.0.0.1:{each.port}" for each in daemons]}]
        exporters["static_configs"] = [{"targets": [neighbour]}]
        self.address = self.start(
            "prometheus",
            config,
            f"--storage.tsdb.path={folder}/series",
            "--rules.alert.resend-delay=1s",
        )

    def start(self, program, config, *flags):
        address, file = f"127.0.0.1:{free_port()}", self.folder / f"{program}.yml"
        file.write_text(yaml.safe_dump(config))
        flags += (f"--config.file={file}", f"--web.listen-address={address}")
        process = self.clean_up.enter_context(
            subprocess.Popen([*AS_INSTALLED, TOOLS / program, *flags])
        )
        self.clean_up.callback(process.kill)
        return address

    def query(self, expression, *labels):
        """Each result's value, by its values of `labels`."""
        query = urllib.parse.urlencode({"query": expression.replace("$__rate_interval", "20s")})
        with urllib.request.urlopen(f"http://{self.address}/api/v1/query?{query}") as reply:
            rows = json.load(reply)["data"]["result"]
        return {
            " ".join(row["metric"][name] for name in labels): float(row["value"][1]) for row in rows
        }

    def heard(self, status):
        return [alert for alert in self.neighbour.alerts if alert["status"] == status]


@pytest.fixture
def clean_up():
    with ExitStack() as stack:
        yield stack


def test_the_generated_files_are_current():
    for name, text in files().items():
        assert (SHIPPED / name).read_text() == text, "run python3 -m monitoring.generate"


def test_every_alert_has_a_runbook_section_and_a_rule_test():
    for alert in ALERTS:
        assert f"\n## {alert.name}\n" in (SHIPPED / "runbook.md").read_text()
        assert alert.name in Path("tests/monitoring/rules_test.yml").read_text()


def test_each_alert_fires_and_stays_quiet():
    promtool("check", "config", SHIPPED / "prometheus/prometheus.yml")
    promtool("test", "rules", "tests/monitoring/rules_test.yml")


def test_a_full_node_exports_clean_metrics_and_few_series(atomburn):
    ops = ["add", "sub", "min", "max", "inc", "dec", "and", "or", "xor", "exchange", "cas"]
    count = len(yaml.safe_load((TREE / "share/atomburn/burn-in.yaml").read_text())["workloads"])
    matrix = {"kind": ["gpu", "nic"], "op": ops}
    workloads = [described.workload(f"w{i}", None, matrix) for i in range(count)]
    daemon = atomburn.serve(described.config(atomburn, *workloads, expect={"gpu": 8, "nic": 8}))
    promtool("check", "metrics", input=daemon.scrape())
    assert daemon.metric("part_info") == 16
    assert len(daemon.series()) < 1000


def check_panels(stack):
    panels = json.loads((SHIPPED / "grafana/dashboards/atomburn.json").read_text())["panels"]
    queries = {panel["title"]: panel["targets"][0]["expr"] for panel in panels}

    def shown(title, *labels):
        return stack.query(queries.pop(title), *labels)

    counts = {"Passed": 0, "Running": 1, "Failed": 1, "Incomplete": 0, "Down": 0}
    assert {title: shown(title)[""] for title in counts} == counts
    assert 0 < shown("Progress of the slowest host")[""] < 1
    assert 0 < shown("Burn-in progress")[""] < 1
    assert shown("Failed and suspect parts", "part", "state", "cause") == {"cpu:0 failed drill": 1}
    assert shown("Hosts", "verdict") == {"fail": 1, "running": 1}
    violations = shown("Violations so far", "plugin", "cause")
    assert violations["cpu drill"] > 0 == violations["cpu real"]
    assert shown("Incidents so far", "kind") == dict.fromkeys(
        ["crash", "hang", "error", "interrupted"], 0
    )
    assert shown("Checked operations by plugin", "plugin")["described"] > 0
    by_part = shown("Checked operations by part", "part")
    assert by_part[GPUS[0]] > 0 == by_part[GPUS[1]]
    assert shown("Coverage", "workload", "outcome") == {"drill violation": 1, "described pass": 1}
    assert shown("GPU temperature", "part") == {GPUS[0]: 61, GPUS[1]: 72}
    assert shown("GPU uncorrectable ECC errors", "part") == {GPUS[0]: 2, GPUS[1]: 3}
    assert not queries


def grafana_alerts_with_series(stack):
    provisioning = yaml.safe_load(
        (SHIPPED / "grafana/provisioning/alerting/atomburn.yml").read_text()
    )
    rules = provisioning["groups"][0]["rules"]
    return [rule["title"] for rule in rules if stack.query(rule["data"][0]["model"]["expr"])]


def test_a_drill_pages_with_the_parts_name_and_clear_resolves_it(atomburn, clean_up):
    healthy = atomburn.serve(described.config(atomburn, described.workload(), duration="1h"))
    atomburn.state = atomburn.folder / "drill-state"
    drilled = atomburn.serve(TREE / "share/atomburn/drill.yaml")
    wait_for(lambda: drilled.metric("part_failed") and not drilled.metric("part_busy"))
    stack = Stack(atomburn.folder, clean_up, [healthy, drilled])

    [alert] = wait_for(lambda: stack.heard("firing"))
    host = os.uname().nodename.lower()
    assert alert["annotations"]["summary"] == f"Atomicity violation (drill) on {host}: cpu:0 failed"
    wait_for(lambda: stack.query("min(count_over_time(up[1m]))")[""] > 5)
    check_panels(stack)
    assert grafana_alerts_with_series(stack) == ["AtomburnViolation"]

    assert atomburn.on_state("clear").returncode == 0
    [resolved] = wait_for(lambda: stack.heard("resolved"))
    assert resolved["labels"] == alert["labels"]
    assert grafana_alerts_with_series(stack) == []
