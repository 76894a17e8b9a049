cc_library(
    name = "config",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//daemon:users"],
    deps = [
        "//daemon/base",
        "//third_party:yaml_cpp",
    ],
)
