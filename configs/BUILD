package(default_visibility = ["//visibility:public"])

filegroup(
    name = "schedules",
    srcs = glob(["*.yaml"]),
)
