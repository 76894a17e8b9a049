load("//tests:rules.bzl", "product_test", "unit_test")

unit_test(
    name = "handoff_test",
    # Its vector code is chosen while loading, before the thread sanitizer is ready.
    tags = ["no_tsan"],
    deps = ["//plugins/shmem:handoff"],
)

unit_test(
    name = "janitor_test",
    core = False,
    deps = ["//plugins/mpi"],
)

unit_test(
    name = "plan_test",
    core = False,
    data = ["//tests/plugins/gpu_runtime:double.so"],
    deps = ["//plugins/shmem:rounds"],
)

unit_test(
    name = "kernel_test",
    core = False,
    data = [
        "//plugins/gpu_runtime:nvidia.so",
        "//tests/plugins/gpu_runtime:amd.so",
    ],
    deps = ["//plugins/shmem:arenas"],
)

unit_test(
    name = "store_choice_test",
    tags = ["no_tsan"],  # As handoff_test.
    deps = ["//plugins/shmem:handoff"],
)

product_test(
    name = "shmem_test",
    data = ["//tests/plugins/gpu_runtime:double.so"],
)
