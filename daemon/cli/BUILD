cc_binary(
    name = "atomburn",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = [
        "//:__pkg__",
        "//daemon:users",
    ],
    deps = [
        "//daemon/config",
        "//daemon/metrics",
        "//daemon/report",
        "//daemon/supervisor",
        "//daemon/worker",
        "//third_party:cli11",
        "//third_party:systemd",
    ],
)
