"""Configs for the plugin in plugins/described.cc."""

from pathlib import Path

PLUGIN_PATH = str(Path("tests/support/plugins/described.so").resolve().parent)
GPUS = [f"gpu:0000:0{number}:00.0" for number in range(8)]


def workload(name="described", parts=GPUS[:1], matrix=None, **options):
    described = {"name": name, "plugin": "described", "parts": parts, "matrix": matrix}
    return {key: value for key, value in described.items() if value} | options


def config(atomburn, *workloads, **settings):
    return atomburn.config(*workloads, plugin_path=PLUGIN_PATH, **settings)
