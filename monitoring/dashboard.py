"""The Grafana dashboard of a rack."""

from monitoring.alerts import BLAMED, Json

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
RANGE = "[$__rate_interval]"


def panel(kind: str, title: str, width: int, queries: dict[str, str], **defaults: object) -> Json:
    """`queries` maps each legend to its expression."""
    instant = kind != "timeseries"
    targets = [
        {
            "refId": chr(ord("A") + index),
            "datasource": SOURCE,
            "expr": expression,
            "legendFormat": legend,
            "instant": instant,
            "range": not instant,
            "format": "table" if kind == "table" else "time_series",
        }
        for index, (legend, expression) in enumerate(queries.items())
    ]
    result: Json = {
        "type": kind,
        "title": title,
        "gridPos": {"w": width, "h": 4 if kind == "stat" else 8},
        "datasource": SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": defaults, "overrides": []},
    }
    if kind == "table":
        hide = {"excludeByName": {"Time": True}, "renameByName": {"Value": "count"}}
        result["transformations"] = [{"id": "organize", "options": hide}]
    return result


def colours(*steps: tuple[float | None, str]) -> Json:
    return {"mode": "absolute", "steps": [{"value": at, "color": name} for at, name in steps]}


def hosts(title: str, expression: str, colour: str) -> Json:
    thresholds = colours((None, "text"), (1, colour))
    return panel("stat", title, 4, {"": expression}, thresholds=thresholds)


def with_verdict(verdict: str) -> str:
    return f'sum(atomburn_verdict{{verdict="{verdict}"}})'


def on_node(series: str) -> str:
    """Exporters on one machine differ only in their port."""
    return f'label_replace({series}, "node", "$1", "instance", "(.*):[0-9]+")'


def from_gpu_exporters(nvidia: str, amd: str) -> str:
    """NVIDIA's exporter names a GPU by PCI address, and AMD's only by serial number."""
    parts = on_node('atomburn_part_info{kind="gpu"}')
    by_address = f"max by (node, pci_bus_id) ({on_node(nvidia)})"
    amd_series = f'{{__name__=~"(amd_)?{amd}"}}'
    by_serial = (
        f'max by (serial) (label_replace({amd_series}, "serial", "$1", "serial_number", "(.+)"))'
    )
    return (
        f"max by (host, part) ({parts} * on (node, pci_bus_id) group_left {by_address}"
        f" or {parts} * on (serial) group_left {by_serial})"
    )


PROGRESS = "clamp_max(atomburn_stress_seconds / (atomburn_stress_target_seconds > 0), 1)"
BY_PART = "{{host}} {{part}}"
PANELS = [
    hosts("Passed", with_verdict("pass"), "green"),
    hosts("Running", with_verdict("running"), "blue"),
    hosts("Failed", with_verdict("fail"), "red"),
    hosts("Incomplete", with_verdict("incomplete"), "orange"),
    hosts("Down", 'sum(1 - up{job="atomburn"})', "red"),
    panel(
        "stat",
        "Progress of the slowest host",
        4,
        {"": f"min({PROGRESS})"},
        unit="percentunit",
        noValue="no end",
        thresholds=colours((None, "blue"), (1, "green")),
    ),
    panel(
        "table",
        "Failed and suspect parts",
        12,
        {
            "": f"max by (host, part, state, cause) ({BLAMED})"
            " * on (host, part) group_left (model, serial, slot)"
            " topk by (host, part) (1, atomburn_part_info)"
            f" or on (host, part) max by (host, part, state, cause) ({BLAMED})"
        },
        noValue="none",
    ),
    panel("table", "Hosts", 6, {"": "max by (instance, verdict) (atomburn_verdict == 1)"}),
    panel(
        "bargauge",
        "Burn-in progress",
        6,
        {"{{instance}}": PROGRESS},
        unit="percentunit",
        min=0,
        max=1,
        thresholds=colours((None, "blue"), (1, "green")),
    ),
    panel(
        "timeseries",
        "Violations so far",
        12,
        {"{{plugin}} ({{cause}})": "sum by (plugin, cause) (atomburn_violations_total)"},
        min=0,
    ),
    panel(
        "timeseries",
        "Incidents so far",
        12,
        {"{{kind}}": "sum by (kind) (atomburn_incidents_total)"},
        min=0,
    ),
    panel(
        "timeseries",
        "Checked operations by plugin",
        12,
        {"{{plugin}}": f"sum by (plugin) (rate(atomburn_operations_total{RANGE}))"},
        unit="ops",
    ),
    panel(
        "timeseries",
        "Checked operations by part",
        12,
        {BY_PART: f"sum by (host, part) (rate(atomburn_part_operations_total{RANGE}))"},
        unit="ops",
    ),
    panel("table", "Coverage", 8, {"": "sum by (workload, outcome) (atomburn_cases) > 0"}),
    panel(
        "timeseries",
        "GPU temperature",
        8,
        {BY_PART: from_gpu_exporters("DCGM_FI_DEV_GPU_TEMP", "gpu_junction_temperature")},
        unit="celsius",
    ),
    panel(
        "timeseries",
        "GPU uncorrectable ECC errors",
        8,
        {BY_PART: from_gpu_exporters("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", "gpu_ecc_uncorrect_total")},
        min=0,
    ),
]


def dashboard() -> Json:
    panels, x, y = [], 0, 0
    for number, each in enumerate(PANELS, 1):
        size = each["gridPos"]
        panels.append({"id": number} | each | {"gridPos": size | {"x": x, "y": y}})
        x = (x + size["w"]) % 24
        y += size["h"] if x == 0 else 0
    variable = {"type": "datasource", "name": "datasource", "label": "Data source"}
    return {
        "uid": "atomburn",
        "title": "atomburn",
        "schemaVersion": 39,
        "refresh": "30s",
        "time": {"from": "now-24h", "to": "now"},
        "templating": {"list": [variable | {"query": "prometheus"}]},
        "panels": panels,
    }
