# Who may use the plugins' own libraries. The daemon may not.
package_group(
    name = "users",
    packages = [
        "//bench/...",
        "//plugins/...",
        "//tests/...",
    ],
)
