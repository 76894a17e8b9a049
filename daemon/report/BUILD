cc_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//daemon:users"],
    deps = [
        "//daemon/store",
        "//daemon/verdict",
    ],
)
