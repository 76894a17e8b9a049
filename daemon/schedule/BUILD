cc_library(
    name = "schedule",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//daemon:users"],
    deps = [
        "//daemon/config",
        "//daemon/store",
        "//daemon/verdict",
        "//daemon/worker:protocol",
    ],
)
