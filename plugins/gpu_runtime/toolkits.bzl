"""The vendors' headers and libraries, which lie outside the compiler's own search path."""

_LIBRARY = """
cc_library(
    name = "{name}",
    hdrs = glob(["{name}/**"], allow_empty = True),
    includes = ["{name}"],
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _library(context, name, headers, linkopts):
    context.watch(headers)
    if context.path(headers).exists:
        context.symlink(headers, name + ("" if name == "cuda" else "/hip"))
    return _LIBRARY.format(name = name, linkopts = linkopts)

def _gpu_toolkits(context):
    environment = context.getenv("CONDA_PREFIX")
    rocm = context.getenv("ROCM_PATH", "/opt/rocm")
    hip = ["-lamdhip64", "-lhiprtc"]
    context.file("BUILD", "".join([
        _library(context, "cuda", environment + "/targets/x86_64-linux/include", ["-lnvrtc", "-lcudart_static", "-lrt"]),
        _library(context, "rocm", rocm + "/include/hip", ["-L" + rocm + "/lib"] + hip),
        # Old headers on the environment's newer libraries: good for tests, never for a package.
        _library(context, "hip_for_tests", environment + "/../hip/usr/include/hip", hip),
    ]))
    context.file("found.bzl", "HAS_ROCM = %s\n" % context.path(rocm + "/include/hip").exists)

gpu_toolkits = repository_rule(implementation = _gpu_toolkits, local = True)
