load("//plugins/api:plugin.bzl", "atomburn_plugin")
load("//plugins/gpu_runtime:rules.bzl", "embedded_sources")

embedded_sources(
    name = "edge_headers",
    srcs = [
        "kernel/edge_row.h",
        "kernel/edges.h",
    ],
    constant = "kEdgeHeaders",
)

cc_library(
    name = "cases",
    srcs = [
        "contend.cc",
        "edges.cc",
        "kernel/edge_row.h",
        "overloads.cc",
        "plan.cc",
        "rig.cc",
        "setup.cc",
    ],
    hdrs = [
        "contend.h",
        "edges.h",
        "overloads.h",
        "plan.h",
        "rig.h",
        "setup.h",
    ],
    visibility = ["//plugins:users"],
    deps = [
        ":edge_headers",
        "//plugins/gpu_agent",
        "//plugins/ledger:host_agent",
        "//plugins/topology",
    ],
)

atomburn_plugin(
    name = "gpu",
    srcs = ["gpu.cc"],
    deps = [":cases"],
)
