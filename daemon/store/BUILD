cc_library(
    name = "store",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//daemon:users"],
    deps = [
        "//daemon/base",
        "//daemon/worker:protocol",
        "//third_party:sqlite",
    ],
)
