cc_library(
    name = "mpi",
    srcs = [
        "janitor.cc",
        "world.cc",
    ],
    hdrs = [
        "janitor.h",
        "world.h",
    ],
    visibility = ["//plugins:users"],
    deps = [
        "//plugins/api",
        "//third_party:mpi",
        "//third_party:uct",
    ],
)
