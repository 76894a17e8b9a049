"""Rules for kernel sources and for back ends."""

def embedded_sources(name, constant, srcs, **attributes):
    """A library whose NAME.h has the text of `srcs` in atomburn::gpu::CONSTANT, a SourceFile[]."""
    native.genrule(
        name = name + "_text",
        srcs = srcs,
        outs = [name + ".h"],
        cmd = """{
            echo '#include "plugins/gpu_runtime/back_end.h"'
            echo 'namespace atomburn::gpu { inline constexpr SourceFile %s[] = {'
            for file in $(SRCS); do
                echo "{\\"$$file\\", R\\"source($$(cat "$$file")"
                echo ')source"},'
            done
            echo '}; }'
        } >$@""" % constant,
    )
    native.cc_library(
        name = name,
        hdrs = [name + ".h"],
        deps = ["//plugins/gpu_runtime:back_end"],
        **attributes
    )

def back_end(name, deps, **attributes):
    """Builds NAME.so, which exports nothing but atomburn_gpu_back_end."""
    native.cc_binary(
        name = name + ".so",
        linkshared = True,
        linkopts = [
            "-Wl,--version-script=$(location //plugins/gpu_runtime:exports.lds)",
            "-Wl,--no-undefined",
        ],
        deps = deps + [
            "//plugins/gpu_runtime:back_end",
            "//plugins/gpu_runtime:exports.lds",
            "//third_party:dl",
            "//third_party:fmt",
            "//third_party:threads",
        ],
        **attributes
    )

def amd_back_end(name, hip, **attributes):
    """The AMD back end, built against the library `hip`."""
    back_end(
        name = name,
        srcs = ["//plugins/gpu_runtime:vendor/amd.cc", "//plugins/gpu_runtime:vendor_sources"],
        local_defines = ["__HIP_PLATFORM_AMD__"],
        deps = [hip, "//plugins/gpu_runtime:sysfs"],
        **attributes
    )
