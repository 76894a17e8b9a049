package(default_visibility = ["//visibility:public"])

exports_files([
    "atomburn.service",
    "schema.json",
])

filegroup(
    name = "schedules",
    srcs = glob(["*.yaml"]),
)
