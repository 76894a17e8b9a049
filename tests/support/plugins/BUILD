load("//plugins/api:plugin.bzl", "atomburn_plugin")

atomburn_plugin(
    name = "described",
    srcs = ["described.cc"],
)
