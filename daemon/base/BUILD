package(default_visibility = ["//daemon:users"])

cc_library(
    name = "base",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//plugins/api",
        "//third_party:json",
        "//third_party:spdlog",
    ],
)
