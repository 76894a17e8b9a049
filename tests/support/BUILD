package(default_visibility = ["//visibility:public"])

filegroup(
    name = "support",
    srcs = glob(["*.py"]) + ["//tests/support/plugins:described.so"],
)
