"""Writes the rule files and the dashboard. Run it as `python3 -m monitoring.generate`."""

import argparse
import json
from pathlib import Path

import yaml  # type: ignore[import-untyped]

from monitoring.alerts import Json, grafana_rules, prometheus_rules
from monitoring.dashboard import dashboard

INSTALLED_RUNBOOK = "file:///usr/share/atomburn/monitoring/runbook.md"


def as_yaml(document: Json) -> str:
    plain = json.loads(json.dumps(document))  # So that no part becomes an alias.
    text: str = yaml.safe_dump(plain, sort_keys=False, width=100)
    return "# Written by monitoring/generate.py.\n" + text


def files(runbook: str = INSTALLED_RUNBOOK) -> dict[str, str]:
    return {
        "prometheus/atomburn.rules.yml": as_yaml(prometheus_rules(runbook)),
        "grafana/provisioning/alerting/atomburn.yml": as_yaml(grafana_rules(runbook)),
        "grafana/dashboards/atomburn.json": json.dumps(dashboard(), indent=1) + "\n",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runbook", default=INSTALLED_RUNBOOK, help="the address alerts link to")
    for name, text in files(parser.parse_args().runbook).items():
        (Path(__file__).parent / name).write_text(text)


if __name__ == "__main__":
    main()
