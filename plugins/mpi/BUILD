cc_library(
    name = "mpi",
    srcs = ["world.cc"],
    hdrs = ["world.h"],
    visibility = ["//plugins:users"],
    deps = [
        "//plugins/api",
        "//third_party:mpi",
        "//third_party:uct",
    ],
)
