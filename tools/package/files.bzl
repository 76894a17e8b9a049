"""What is installed, and in which folder."""

PRODUCT_FILES = {
    "//configs:schedules": "share/atomburn",
    "//daemon/cli:atomburn": "bin",
    "//plugins/api:headers": "include/atomburn",
    "//plugins/cpu:cpu.so": "lib/atomburn/plugins",
    "//plugins/example:example.cc": "share/atomburn",
    "//plugins/gpu:gpu.so": "lib/atomburn/plugins",
    "//plugins/gpu_runtime:back_ends": "lib/atomburn/gpu",
    "//plugins/rdma:rdma.so": "lib/atomburn/plugins",
}
