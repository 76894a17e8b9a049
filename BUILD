load("//tools/package:files.bzl", "PRODUCT_FILES")
load("//tools/package:tree.bzl", "tarball", "tree")

package(default_visibility = ["//visibility:public"])

exports_files(["README.md"])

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

genrule(
    name = "deb",
    srcs = [
        ":tree",
        "//tools/package:debian",
    ],
    outs = ["atomburn.deb"],
    cmd = "$(location //tools/package:deb.sh) $(location :tree) tools/package/debian $@",
    tools = ["//tools/package:deb.sh"],
)

filegroup(
    name = "package",
    srcs = [
        ":deb",
        ":tarball",
    ],
)
