load("//tests:rules.bzl", "product_test")

[product_test(
    name = name,
    timeout = "long",
) for name in [
    "plugin_test",
    "report_test",
    "run_test",
    "serve_test",
]]

# Alone, since it looks for leftovers in /dev/shm.
product_test(
    name = "rack_test",
    timeout = "long",
    tags = ["exclusive"],
)

product_test(
    name = "docs_test",
    timeout = "long",
    data = [
        "//:README.md",
        "//docs",
        "//monitoring",
    ],
)
