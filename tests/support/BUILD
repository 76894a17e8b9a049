package(default_visibility = ["//visibility:public"])

filegroup(
    name = "support",
    srcs = glob(["*.py"]),
)
