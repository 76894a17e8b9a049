load("//tests:rules.bzl", "product_test")

product_test(
    name = "monitoring_test",
    data = [
        "rules_test.yml",
        "//monitoring",
    ],
)
