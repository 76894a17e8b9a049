"""Turns the output of `bazel aquery` into compile_commands.json, for clang-tidy and editors."""

import json
import os
import sys

GCC_ONLY = {"-fno-canonical-system-headers", "-Wunused-but-set-parameter", "-Werror"}


def main() -> None:
    execution_root = sys.argv[1]
    prefix = os.environ["CONDA_PREFIX"]
    toolchain = [
        "clang++",
        "--target=x86_64-conda-linux-gnu",
        f"--gcc-toolchain={prefix}",
        f"--sysroot={prefix}/x86_64-conda-linux-gnu/sysroot",
        f"-isystem{prefix}/include",
        "-Wno-unknown-warning-option",
    ]
    commands = {}
    for action in json.load(sys.stdin)["actions"]:
        arguments = [word for word in action["arguments"][1:] if word not in GCC_ONLY]
        source = arguments[arguments.index("-c") + 1]
        if os.path.isfile(source) and not source.startswith("bazel-out/"):
            commands[source] = {
                "directory": execution_root,
                "file": source,
                "arguments": toolchain + arguments,
            }
    json.dump(list(commands.values()), sys.stdout, indent=1)


if __name__ == "__main__":
    main()
