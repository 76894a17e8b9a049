"""The two kinds of test."""

def unit_test(name, deps, core = True, tags = [], **attributes):
    """A GoogleTest in NAME.cc. `core` tests also run under the sanitizers."""
    native.cc_test(
        name = name,
        srcs = [name + ".cc"],
        deps = deps + ["//third_party:gtest"],
        tags = tags + (["core"] if core else []),
        **attributes
    )

def product_test(name, data = [], **attributes):
    """A pytest in NAME.py, which drives the installed program."""
    native.sh_test(
        name = name,
        srcs = ["//tests:pytest.sh"],
        args = ["$(location %s.py)" % name],
        data = data + [name + ".py", "//:tree", "//tests/support"],
        **attributes
    )
