load("//tests:rules.bzl", "unit_test")

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = ["//plugins/ledger"],
)

unit_test(
    name = "ledger_test",
    deps = [":model"],
)
