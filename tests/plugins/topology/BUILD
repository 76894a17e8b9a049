load("//tests:rules.bzl", "unit_test")

unit_test(
    name = "topology_test",
    deps = [
        "//plugins/topology",
        "//third_party:hwloc",
    ],
)
