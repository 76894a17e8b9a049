cc_library(
    name = "topology",
    srcs = [
        "crew.cc",
        "topology.cc",
    ],
    hdrs = [
        "crew.h",
        "topology.h",
    ],
    visibility = ["//plugins:users"],
    deps = [
        "//plugins/api",
        "//third_party:fmt",
        "//third_party:hwloc",
        "//third_party:threads",
    ],
)
