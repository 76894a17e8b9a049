load(":rules.bzl", "guest_test")

filegroup(
    name = "guest",
    srcs = [
        "guest.py",
        "product.py",
    ] + glob(["*.sh"]),
    visibility = ["//tests:__subpackages__"],
)

guest_test(name = "guest_test")

guest_test(
    name = "service_test",
    data = ["//:deb"],
)
