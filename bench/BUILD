load("//plugins/gpu_runtime:rules.bzl", "embedded_sources")
load("//tools/package:files.bzl", "PRODUCT_FILES")
load("//tools/package:tree.bzl", "tarball", "tree")

filegroup(
    name = "scripts",
    srcs = glob(["*.py"]),
)

cc_binary(
    name = "cpu_baseline",
    srcs = ["cpu_baseline.cc"],
    deps = [
        "//plugins/ledger:host_agent",
        "//plugins/topology",
    ],
)

embedded_sources(
    name = "gpu_baseline_headers",
    srcs = [
        "gpu_baseline_kernel.h",
        "gpu_baseline_parameters.h",
    ],
    constant = "kBaselineHeaders",
)

cc_binary(
    name = "gpu_baseline",
    srcs = [
        "gpu_baseline.cc",
        "gpu_baseline_parameters.h",
    ],
    deps = [
        ":gpu_baseline_headers",
        "//plugins/gpu:cases",
    ],
)

cc_binary(
    name = "planning",
    srcs = ["planning.cc"],
    deps = ["//daemon/schedule"],
)

# The product with its baselines beside it.
tree(
    name = "tree",
    files = PRODUCT_FILES | {
        ":cpu_baseline": "bin",
        ":gpu_baseline": "bin",
        ":planning": "bin",
        ":scripts": "bench",
        "//tests/support/plugins:described.so": "bench/plugins",
        ":shmem_baseline": "bin",
    },
)

# For a machine without the toolchain: unpack it, and run `python3 -m bench.main` in atomburn/.
tarball(
    name = "kit",
    out = "kit.tar.gz",
)

cc_binary(
    name = "shmem_baseline",
    srcs = ["shmem_baseline.cc"],
    # At -O2, GCC leaves loops of unknown length unvectorised.
    copts = ["-O3"],
    deps = [
        "//plugins/mpi",
        "//plugins/shmem:arenas",
        "//plugins/topology",
    ],
)
