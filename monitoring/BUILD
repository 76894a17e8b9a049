package(default_visibility = ["//visibility:public"])

filegroup(
    name = "monitoring",
    srcs = glob(
        ["**"],
        exclude = [
            "BUILD",
            "**/__pycache__/**",
        ],
    ),
)
