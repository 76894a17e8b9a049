load("//tests:rules.bzl", "product_test", "unit_test")
load("//tests/guest:rules.bzl", "guest_test")

unit_test(
    name = "plan_test",
    core = False,
    deps = ["//plugins/rdma:plan"],
)

unit_test(
    name = "overlap_test",
    deps = ["//plugins/rdma:overlap"],
)

unit_test(
    name = "port_test",
    core = False,
    deps = ["//plugins/rdma:transport"],
)

product_test(name = "shared_memory_test")

guest_test(
    name = "soft_roce_test",
    data = ["//:tarball"],
)
