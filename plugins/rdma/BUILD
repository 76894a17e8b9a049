load("//plugins/api:plugin.bzl", "atomburn_plugin")

package(default_visibility = ["//tests:__subpackages__"])

# The library has no call or header that gives its version.
genrule(
    name = "rdma_core_version",
    outs = ["rdma_core_version.h"],
    cmd = "sed -nE 's/^Version: [0-9]+\\.[0-9]+\\.(.*)/constexpr char kRdmaCoreVersion[] = \"\\1\";/p' " +
          "$$CONDA_PREFIX/lib/pkgconfig/libibverbs.pc >$@",
)

cc_library(
    name = "transport",
    srcs = [
        "port.cc",
        "transport.cc",
    ],
    hdrs = [
        "owned.h",
        "port.h",
        "transport.h",
    ],
    deps = [
        "//plugins/ledger",
        "//plugins/topology:sysfs",
        "//third_party:verbs",
    ],
)

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    deps = [":transport"],
)

cc_library(
    name = "overlap",
    hdrs = ["overlap.h"],
)

atomburn_plugin(
    name = "rdma",
    srcs = [
        "contest.cc",
        "contest.h",
        "fabric.cc",
        "fabric.h",
        "rdma.cc",
        "rdma_core_version.h",
        "runner.cc",
        "runner.h",
        "sender.cc",
        "sender.h",
        "ucx.cc",
        "ucx.h",
        "ucx_domain.cc",
        "ucx_domain.h",
        "verbs.cc",
        "verbs.h",
    ],
    deps = [
        ":overlap",
        ":plan",
        "//plugins/ledger:host_agent",
        "//plugins/mpi",
        "//plugins/topology",
        "//third_party:uct",
    ],
)
