load("//plugins/gpu_runtime:rules.bzl", "embedded_sources")

package(default_visibility = ["//plugins:users"])

embedded_sources(
    name = "agent_headers",
    srcs = [
        "kernel/contend.h",
        "kernel/fold.h",
        "kernel/parameters.h",
    ],
    constant = "kAgentHeaders",
)

cc_library(
    name = "gpu_agent",
    srcs = [
        "kernel/parameters.h",
        "kernels.cc",
        "promise.cc",
        "shape.cc",
        "team.cc",
        "variant.cc",
    ],
    hdrs = [
        "kernels.h",
        "promise.h",
        "shape.h",
        "team.h",
        "variant.h",
    ],
    deps = [
        ":agent_headers",
        "//plugins/gpu_runtime",
        "//plugins/ledger",
        "//third_party:fmt",
        "//third_party:threads",
    ],
)
