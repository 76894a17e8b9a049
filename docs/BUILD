package(default_visibility = ["//visibility:public"])

exports_files(["atomburn.1"])

filegroup(
    name = "docs",
    srcs = glob(["*.md"]),
)
