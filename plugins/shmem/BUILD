load("//plugins/api:plugin.bzl", "atomburn_plugin")
load("//plugins/gpu_runtime:rules.bzl", "embedded_sources")

package(default_visibility = ["//plugins:users"])

embedded_sources(
    name = "kernel_sources",
    srcs = [
        "device_team.h",
        "handoff.h",
        "handoff.hip",
        "launch.h",
        "payload.h",
    ],
    constant = "kShmemSources",
)

# The protocol on its own, without MPI.
cc_library(
    name = "handoff",
    srcs = [
        "diagnosis.cc",
        "host_team.cc",
        "sabotage.cc",
    ],
    hdrs = [
        "diagnosis.h",
        "handoff.h",
        "host_team.h",
        "payload.h",
        "sabotage.h",
        "store_choice.h",
    ],
    # At -O2, GCC leaves loops of unknown length unvectorised.
    copts = ["-O3"],
    deps = [
        "//plugins/api",
        "//plugins/ledger",
        "//third_party:fmt",
    ],
)

cc_library(
    name = "arenas",
    srcs = [
        "gpu_heap.cc",
        "host_heap.cc",
        "launch.h",
        "rma_window.cc",
    ],
    hdrs = [
        "arena.h",
        "gpu_heap.h",
        "host_heap.h",
        "rma_window.h",
        "routes.h",
    ],
    deps = [
        ":handoff",
        ":kernel_sources",
        "//plugins/gpu_agent",
        "//plugins/gpu_runtime",
        "//plugins/ledger:host_agent",
        "//plugins/topology",
        "//third_party:mpi",
    ],
)

cc_library(
    name = "rounds",
    srcs = [
        "atomics_round.cc",
        "copy_round.cc",
        "plan.cc",
        "runner.cc",
    ],
    hdrs = [
        "atomics_round.h",
        "copy_round.h",
        "plan.h",
        "runner.h",
    ],
    deps = [
        ":arenas",
        "//plugins/topology",
    ],
)

atomburn_plugin(
    name = "shmem",
    srcs = ["shmem.cc"],
    deps = [
        ":rounds",
        "//plugins/mpi",
    ],
)
