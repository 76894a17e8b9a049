load("//plugins/api:plugin.bzl", "atomburn_plugin")

exports_files(["example.cc"])

atomburn_plugin(
    name = "example",
    srcs = ["example.cc"],
    deps = ["//third_party:threads"],
)
