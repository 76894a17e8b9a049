load("//tests:rules.bzl", "product_test", "unit_test")

COMPILERS = [
    "//plugins/gpu_runtime:nvidia.so",
    "//tests/plugins/gpu_runtime:amd.so",
]

unit_test(
    name = "kernels_test",
    timeout = "eternal",
    core = False,
    data = COMPILERS,
    shard_count = 8,
    deps = [
        "//plugins/gpu:cases",
        "//plugins/gpu_runtime:common_headers",
    ],
)

unit_test(
    name = "overloads_test",
    core = False,
    data = COMPILERS,
    deps = ["//plugins/gpu:cases"],
)

unit_test(
    name = "plan_test",
    core = False,
    deps = ["//plugins/gpu:cases"],
)

unit_test(
    name = "rounds_test",
    core = False,
    data = ["//tests/plugins/gpu_runtime:double.so"],
    deps = ["//plugins/gpu:cases"],
)

product_test(
    name = "gpu_test",
    data = ["//tests/plugins/gpu_runtime:double.so"],
)
