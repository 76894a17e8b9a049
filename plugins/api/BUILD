package(default_visibility = ["//visibility:public"])

exports_files([
    "atomburn_fault.h",
    "exports.lds",
])

filegroup(
    name = "headers",
    srcs = glob(["*.h"]),
)

cc_library(
    name = "api",
    hdrs = [":headers"],
    # Plugins outside the tree include these by their bare names.
    includes = ["."],
)
