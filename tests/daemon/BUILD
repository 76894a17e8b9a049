load("//tests:rules.bzl", "unit_test")

cc_library(
    name = "simulation",
    srcs = ["simulation.cc"],
    hdrs = [
        "scenarios.h",
        "simulation.h",
    ],
    deps = ["//daemon/schedule"],
)

[unit_test(
    name = name,
    deps = [":simulation"] + deps,
) for name, deps in {
    "config_test": [],
    "filter_test": [],
    "isolation_test": [],
    "metrics_test": ["//daemon/metrics"],
    "planner_test": [],
    "pool_test": ["//daemon/supervisor"],
    "rounds_test": ["//daemon/worker"],
    "schedule_test": [],
    "store_test": ["//daemon/report"],
    "verdict_test": [],
}.items()]
