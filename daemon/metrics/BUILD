cc_library(
    name = "metrics",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//daemon:users"],
    deps = [
        "//daemon/config",
        "//daemon/store",
        "//daemon/verdict",
        "//third_party:libevent",
        "//third_party:prometheus",
        "//third_party:threads",
    ],
)
