cc_library(
    name = "supervisor",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//daemon:users"],
    deps = [
        "//daemon/schedule",
        "//daemon/store",
        "//daemon/verdict",
        "//daemon/worker:protocol",
    ],
)
