load("//plugins/api:plugin.bzl", "atomburn_plugin")

atomburn_plugin(
    name = "cpu",
    srcs = ["cpu.cc"],
    deps = [
        "//plugins/ledger:host_agent",
        "//plugins/topology",
    ],
)
