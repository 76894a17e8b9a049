"""The alerts, for Prometheus and Grafana alike."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
DATA_SOURCE = "atomburn-prometheus"


@dataclass
class Alert:
    name: str
    severity: str
    wait: str
    expression: str
    summary: str  # With {label} for a label's value.

    def annotations(self, runbook: str) -> Json:
        # Not $labels, which some Grafana versions take for an environment variable.
        summary = self.summary.replace("}", " }}").replace("{", "{{ .Labels.")
        return {"summary": summary, "runbook_url": f"{runbook}#{self.name.lower()}"}


def held(metric: str) -> str:
    """A stored gauge, which counts from the first scrape and stays up through a reboot."""
    return f"(last_over_time({metric}[1d]) > 0)"


def blamed(state: str) -> str:
    return f'label_replace({held(f"atomburn_part_{state}")}, "state", "{state}", "", "")'


BLAMED = f"{blamed('failed')} or {blamed('suspect')}"
UNBLAMED = f'label_replace({held("atomburn_open_violations")}, "state", "blamed", "", "")'
VIOLATION = f'{BLAMED} or on (instance, cause) label_replace({UNBLAMED}, "part", "no part", "", "")'

# Cases differ in rate 300,000-fold, so parts are compared over many passes of their schedule.
STRESS = "increase(atomburn_part_stress_seconds[6h])"
RATE = (
    f"(increase(atomburn_part_operations_total[6h]) / ({STRESS} > 3600)"
    " * on (instance, host, part) group_left (kind, model) atomburn_part_info)"
)
LIKE = "by (kind, model)"
SLOW = (
    f"{RATE} < on (kind, model) group_left ()"
    f" (0.5 * quantile(0.5, {RATE}) {LIKE} and count({RATE}) {LIKE} >= 3)"
)
STALLED = (
    "min_over_time(atomburn_part_busy[10m]) == 1 and atomburn_part_busy"
    " and changes(atomburn_part_last_progress_timestamp_seconds[10m]) == 0"
)

ALERTS = [
    Alert(
        "AtomburnViolation",
        "critical",
        "0s",
        VIOLATION,
        "Atomicity violation ({cause}) on {host}: {part} {state}",
    ),
    Alert(
        "AtomburnIncidents",
        "warning",
        "0s",
        held("atomburn_part_open_incidents"),
        "Crashes, hangs or errors on {host}: {part}",
    ),
    Alert(
        "AtomburnNoProgress",
        "warning",
        "5m",
        STALLED,
        "{part} on {host} is busy, but finishes no round",
    ),
    Alert(
        "AtomburnDown",
        "critical",
        "20m",
        'up{job="atomburn"} == 0',
        "atomburn on {instance} has been down for longer than a reboot takes",
    ),
    Alert(
        "AtomburnTooFewParts",
        "warning",
        "5m",
        "atomburn_parts < atomburn_parts_expected",
        "{instance} tests fewer of kind {kind} than expected",
    ),
    Alert(
        "AtomburnMissedCanary",
        "critical",
        "0s",
        held("atomburn_open_missed_canaries"),
        "{instance} missed a canary, so its check may not be working",
    ),
    Alert(
        "AtomburnStoreUnhealthy",
        "critical",
        "1m",
        "atomburn_store_healthy == 0",
        "{instance} cannot save its results",
    ),
    Alert(
        "AtomburnReloadFailed",
        "warning",
        "0s",
        "atomburn_config_reload_successful == 0",
        "{instance} refused its new config, and runs the old one",
    ),
    Alert(
        "AtomburnSlowPart",
        "warning",
        "30m",
        SLOW,
        "{part} on {host} runs at under half the rate of its like",
    ),
    Alert(
        "AtomburnIncomplete",
        "warning",
        "15m",
        'atomburn_verdict{verdict="incomplete"} == 1',
        "{instance} cannot pass as it is",
    ),
]


def prometheus_rules(runbook: str) -> Json:
    rules = [
        {
            "alert": alert.name,
            "expr": alert.expression,
            "for": alert.wait,
            "labels": {"severity": alert.severity},
            "annotations": alert.annotations(runbook),
        }
        for alert in ALERTS
    ]
    return {"groups": [{"name": "atomburn", "rules": rules}]}


def grafana_query(name: str, source: str, model: Json) -> Json:
    return {
        "refId": name,
        "datasourceUid": source,
        "relativeTimeRange": {"from": 600, "to": 0},
        "model": {"refId": name} | model,
    }


def grafana_rules(runbook: str) -> Json:
    # As in Prometheus, a series fires by being there, whatever its value, and no series is fine.
    fires = grafana_query("B", "__expr__", {"type": "math", "expression": "is_number($A)"})
    rules = [
        {
            "uid": alert.name,
            "title": alert.name,
            "condition": "B",
            "data": [
                grafana_query(
                    "A", DATA_SOURCE, {"expr": alert.expression, "instant": True, "range": False}
                ),
                fires,
            ],
            "noDataState": "OK",
            "execErrState": "Error",
            "for": alert.wait,
            "labels": {"severity": alert.severity},
            "annotations": alert.annotations(runbook),
        }
        for alert in ALERTS
    ]
    group = {"orgId": 1, "name": "atomburn", "folder": "atomburn", "interval": "30s"}
    return {"apiVersion": 1, "groups": [group | {"rules": rules}]}
