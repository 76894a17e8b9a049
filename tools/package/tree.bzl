"""The installed folder, which `bazel run`, the tests and both packages share."""

def _tree(ctx):
    tree = ctx.actions.declare_directory(ctx.label.name)
    arguments = ctx.actions.args().add(tree.path)
    for target, folder in ctx.attr.files.items():
        for file in target.files.to_list():
            below = file.dirname.removeprefix(target.label.package) if folder.endswith("/") else ""
            arguments.add_all([file.path, folder + below])
    ctx.actions.run(
        executable = ctx.file._bundle,
        arguments = [arguments],
        inputs = ctx.files.files,
        outputs = [tree],
        use_default_shell_env = True,
        progress_message = "Bundling %{output}",
    )
    return DefaultInfo(files = depset([tree]), runfiles = ctx.runfiles([tree]))

tree = rule(
    doc = "Copies `files` to their folders, with the libraries that they need. " +
          "Under a folder that ends in a slash, source files keep their sub-folders.",
    implementation = _tree,
    attrs = {
        "files": attr.label_keyed_string_dict(allow_files = True),
        "_bundle": attr.label(default = "//tools/package:bundle.sh", allow_single_file = True),
    },
)

def tarball(name, out):
    """Packs this package's :tree so that it unpacks to atomburn/."""
    native.genrule(
        name = name,
        srcs = [":tree"],
        outs = [out],
        cmd = "tar -czhf $@ -C $(RULEDIR) --sort=name --owner=0 --group=0 --mode=u+w,go-w " +
              "--transform='s/^tree/atomburn/' tree",
    )
