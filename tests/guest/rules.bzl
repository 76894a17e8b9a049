"""Tests that boot the guest."""

load("//tests:rules.bzl", "product_test")

def guest_test(name, data = [], **attributes):
    """A product_test that has the machine to itself, since the emulator keeps two cores busy."""
    product_test(
        name = name,
        data = data + ["//tests/guest"],
        tags = ["exclusive"],
        timeout = "long",
        **attributes
    )
