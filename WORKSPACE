workspace(name = "atomburn")

load("//plugins/gpu_runtime:toolkits.bzl", "gpu_toolkits")

local_repository(
    name = "rules_cc",
    path = "tools/stand_ins/rules_cc",
)

gpu_toolkits(name = "gpu_toolkits")
