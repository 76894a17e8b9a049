load("//tests:rules.bzl", "unit_test")

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = ["//plugins/ledger"],
)

unit_test(
    name = "host_pace_test",
    deps = ["//plugins/ledger:host_agent"],
)

unit_test(
    name = "host_ring_test",
    copts = ["-Wno-psabi"],
    deps = [
        ":model",
        "//plugins/ledger:host_agent",
    ],
)

unit_test(
    name = "ledger_test",
    deps = [":model"],
)
