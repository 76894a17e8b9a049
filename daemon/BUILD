# Who may use the daemon's libraries. Plugins may not.
package_group(
    name = "users",
    packages = [
        "//bench/...",
        "//daemon/...",
        "//tests/...",
    ],
)
