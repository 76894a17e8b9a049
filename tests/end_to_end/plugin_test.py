import shutil
import subprocess

import pytest

from tests.support.product import TREE


def build(source, output, *flags):
    include = TREE / "include/atomburn"
    command = ["c++", "-std=c++20", "-shared", "-fPIC", "-pthread", "-I", include, source]
    subprocess.run([*command, "-o", output, *flags], check=True)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    output = tmp_path_factory.mktemp("built") / "example.so"
    build(TREE / "share/atomburn/example.cc", output)
    return output


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plugins").mkdir()
    return tmp_path / "plugins"


def run_example(atomburn):
    return atomburn.run(atomburn.config({"plugin": "example"}, plugin_path=["plugins"]))


def test_the_example_builds_against_the_packaged_header_and_runs(atomburn, folder, example):
    shutil.copy(example, folder)
    run = run_example(atomburn)
    assert (run.code, run.outcomes) == (0, {"pass"})
    assert "example:0" in atomburn.call("list", "--plugin-path", folder).stdout


@pytest.mark.parametrize("writable", ["plugins/example.so", "plugins"])
def test_a_plugin_that_others_can_write_to_is_refused(atomburn, folder, example, writable):
    shutil.copy(example, folder)
    (atomburn.folder / writable).chmod(0o777)
    run = run_example(atomburn)
    assert run.code == 2
    assert f"{writable} is writable by others" in run.log


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("unsigned atomburn_plugin = 99;", "ABI version 99, not 1"),
        ("int something_else;", "does not export atomburn_plugin"),
        ("int crash = (__builtin_trap(), 0);", "killed by signal"),
    ],
)
def test_a_file_that_is_no_plugin_of_this_version_is_refused(atomburn, folder, code, reason):
    (folder / "example.cc").write_text(code)
    build(folder / "example.cc", folder / "example.so")
    run = run_example(atomburn)
    assert run.code == 2
    assert reason in run.log


def test_a_missing_library_is_named(atomburn, folder):
    (folder / "empty.cc").write_text("")
    build(folder / "empty.cc", folder / "libgone.so")
    build(folder / "empty.cc", folder / "example.so", "-Wl,--no-as-needed", f"-L{folder}", "-lgone")
    (folder / "libgone.so").unlink()
    run = run_example(atomburn)
    assert run.code == 2
    assert "libgone.so: cannot open" in run.log
