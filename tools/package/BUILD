exports_files(glob(["*.sh"]))

filegroup(
    name = "debian",
    srcs = glob(["debian/*"]),
    visibility = ["//:__pkg__"],
)
