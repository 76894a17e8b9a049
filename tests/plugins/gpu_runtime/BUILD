load("//plugins/gpu_runtime:rules.bzl", "amd_back_end", "back_end", "embedded_sources")
load("//tests:rules.bzl", "unit_test")

package(default_visibility = ["//tests:__subpackages__"])

embedded_sources(
    name = "emulation_headers",
    srcs = [
        "emulated.h",
        "place.h",
    ],
    constant = "kEmulationHeaders",
)

back_end(
    name = "double",
    srcs = [
        "double.cc",
        "place.h",
    ],
    deps = [":emulation_headers"],
)

amd_back_end(
    name = "amd",
    hip = "@gpu_toolkits//:hip_for_tests",
)

unit_test(
    name = "runtime_test",
    core = False,
    data = [
        ":amd.so",
        ":double.so",
        "//plugins/gpu_runtime:nvidia.so",
    ],
    deps = ["//plugins/gpu_runtime"],
)
