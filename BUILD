load("//tools/package:files.bzl", "PRODUCT_FILES")
load("//tools/package:tree.bzl", "tarball", "tree")

package(default_visibility = ["//visibility:public"])

sh_binary(
    name = "atomburn",
    srcs = ["//tools/package:launch.sh"],
    data = [":tree"],
)

tree(
    name = "tree",
    files = PRODUCT_FILES,
)

tarball(
    name = "tarball",
    out = "atomburn.tar.gz",
)

filegroup(
    name = "package",
    srcs = [":tarball"],
)
