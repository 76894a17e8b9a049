"""The manual's examples and the shipped schedules work as written."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support.product import TREE

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
SHARED = TREE / "share/atomburn"
LOOPBACK = ["--hosts", "127.0.0.1,127.0.0.2"]
ON_STATE = {"status", "report", "clear", "pause", "resume", "expect-reboot"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def run_line(atomburn, line):
    """As written, but briefly, with its own state, and on no other host."""
    program, *words = shlex.split(line, comments=True)
    if program.startswith(("tools/", "tests/", "bench/")):
        return  # These are what builds and runs this test.
    if program != "atomburn":
        subprocess.run([program, *words], check=True)
        return
    for flag, value in (LOOPBACK, ["--duration", "1ms"], ["--seeds", "1"]):
        if flag in words:
            words[words.index(flag) + 1] = value
    if words[0] == "serve":
        assert atomburn.serve(*words[1:]).stop() == 0
        return
    if words[0] in ("run", "selftest"):
        words += ["--only", "op=add", "--only", "pattern=same", "--skip", "memory=managed"]
    done = atomburn.on_state(*words) if words[0] in ON_STATE else atomburn.call(*words)
    assert done.returncode == (3 if "--expect" in words else 0), line + done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_commands_and_configs(atomburn, monkeypatch, page):
    commands, configs = "".join(blocks(page, "sh")), blocks(page, "yaml")
    monkeypatch.chdir(atomburn.folder)
    Path("atomburn").symlink_to(TREE)
    for schedule in SHARED.glob("*.yaml"):
        shutil.copy(schedule, ".")
    brief = atomburn.config({"plugin": "cpu", "matrix": {"op": "add", "type": "u32"}})
    assert atomburn.on_state("run", brief).returncode == 0
    for line in commands.splitlines():
        run_line(atomburn, line)
    for text in configs:
        Path("example.yaml").write_text(text)
        jsonschema.validate(yaml.safe_load(text), json.loads((SHARED / "schema.json").read_text()))
        done = atomburn.call("check", "example.yaml", *(LOOPBACK if "hosts:" in text else []))
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [name for name in targets if not os.path.exists(page.parent / name)] == []


@pytest.mark.parametrize(
    ("name", "flags", "code"),
    [("quick", [], 0), ("burn-in", [], 0), ("rack", LOOPBACK, 0), ("drill", [], 1)],
)
def test_each_shipped_schedule_runs(atomburn, name, flags, code):
    schedule = SHARED / f"{name}.yaml"
    schema = json.loads((SHARED / "schema.json").read_text())
    jsonschema.validate(yaml.safe_load(schedule.read_text()), schema)
    run = atomburn.run(schedule, "--duration", "1ms", "--skip", "memory=managed", *flags)
    assert run.code == code, run.log


def test_the_schema_rejects_a_misspelt_value():
    config = {"workloads": [{"name": "a", "plugin": "cpu", "matrix": {"op": "ad"}}]}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config, json.loads((SHARED / "schema.json").read_text()))


def test_the_generated_files_are_current(atomburn):
    assert (SHARED / "schema.json").read_text() == atomburn.call("schema").stdout
    assert Path("docs/reference.md").read_text() == atomburn.call("schema", "--markdown").stdout
