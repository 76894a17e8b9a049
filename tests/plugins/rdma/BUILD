load("//tests:rules.bzl", "unit_test")

unit_test(
    name = "plan_test",
    core = False,
    deps = ["//plugins/rdma:plan"],
)
