package(default_visibility = ["//plugins:users"])

# What GPU kernels include, with //plugins/api:atomburn_fault.h.
filegroup(
    name = "device_headers",
    srcs = [
        "account.h",
        "agent.h",
        "bits.h",
        "faults.h",
        "operations.h",
    ],
)

cc_library(
    name = "ledger",
    srcs = [
        "books.cc",
        "catalogue.cc",
        "witness.cc",
    ],
    hdrs = [
        "books.h",
        "catalogue.h",
        "witness.h",
        ":device_headers",
    ],
    deps = [
        "//plugins/api",
        "//third_party:fmt",
    ],
)

cc_library(
    name = "host_agent",
    srcs = ["host_agent.cc"],
    hdrs = [
        "host_agent.h",
        "host_duty.h",
        "host_lanes.h",
        "host_memory.h",
        "host_pace.h",
        "host_pack.h",
        "host_ring.h",
    ],
    # Functions that take vectors are always inlined, so they have no ABI to warn of.
    copts = ["-Wno-psabi"],
    deps = [":ledger"],
)
