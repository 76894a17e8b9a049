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
        ":sysfs",
        "//plugins/api",
        "//third_party:fmt",
        "//third_party:hwloc",
        "//third_party:threads",
    ],
)

cc_library(
    name = "sysfs",
    srcs = ["sysfs.cc"],
    hdrs = ["sysfs.h"],
    visibility = ["//plugins:users"],
)
