"""The rule for a plugin's shared object."""

def atomburn_plugin(name, deps = [], **attributes):
    """Builds NAME.so, which exports nothing but the plugin's table."""
    native.cc_binary(
        name = name + ".so",
        linkshared = True,
        linkopts = [
            "-Wl,--version-script=$(location //plugins/api:exports.lds)",
            "-Wl,--no-undefined",
        ],
        deps = deps + ["//plugins/api", "//plugins/api:exports.lds"],
        visibility = ["//:__pkg__", "//bench:__subpackages__", "//tests:__subpackages__"],
        **attributes
    )
