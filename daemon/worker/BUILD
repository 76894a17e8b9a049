package(default_visibility = ["//daemon:users"])

cc_library(
    name = "protocol",
    srcs = ["protocol.cc"],
    hdrs = [
        "protocol.h",
        "protocol_json.h",
    ],
    deps = [
        "//daemon/base",
        "//daemon/config",
    ],
)

cc_library(
    name = "worker",
    srcs = [
        "loader.cc",
        "rounds.cc",
        "worker.cc",
    ],
    hdrs = [
        "loader.h",
        "rounds.h",
        "worker.h",
    ],
    deps = [
        ":protocol",
        "//third_party:dl",
        "//third_party:threads",
    ],
)
