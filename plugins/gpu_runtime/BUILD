load("@gpu_toolkits//:found.bzl", "HAS_ROCM")
load(":rules.bzl", "amd_back_end", "back_end", "embedded_sources")

package(default_visibility = ["//plugins:users"])

exports_files([
    "exports.lds",
    "vendor/amd.cc",
])

cc_library(
    name = "back_end",
    hdrs = [
        "back_end.h",
        "facts.h",
    ],
)

cc_library(
    name = "sysfs",
    srcs = ["sysfs.cc"],
    hdrs = ["sysfs.h"],
    deps = [
        ":back_end",
        "//plugins/topology:sysfs",
        "//third_party:fmt",
    ],
)

embedded_sources(
    name = "common_headers",
    srcs = glob(["kernel/*.h"]) + [
        "//plugins/api:atomburn_fault.h",
        "//plugins/ledger:device_headers",
    ],
    constant = "kCommonHeaders",
)

cc_library(
    name = "gpu_runtime",
    srcs = [
        "build.cc",
        "machine.cc",
    ],
    hdrs = [
        "build.h",
        "kernel/primitives.h",
        "machine.h",
    ],
    deps = [
        ":back_end",
        ":common_headers",
        ":sysfs",
        "//plugins/api",
        "//plugins/ledger",
        "//third_party:dl",
        "//third_party:fmt",
    ],
)

filegroup(
    name = "vendor_sources",
    srcs = [
        "vendor/compiler.cc",
        "vendor/runtime.cc",
        "vendor/vendor.h",
    ],
)

back_end(
    name = "nvidia",
    srcs = [
        "vendor/hip_on_cuda.h",
        "vendor/nvidia.cc",
        ":vendor_sources",
    ],
    deps = ["@gpu_toolkits//:cuda"],
)

[amd_back_end(
    name = "amd",
    hip = "@gpu_toolkits//:rocm",
) for wanted in [HAS_ROCM] if wanted]

filegroup(
    name = "back_ends",
    srcs = [":nvidia.so"] + ([":amd.so"] if HAS_ROCM else []),
    visibility = ["//visibility:public"],
)
