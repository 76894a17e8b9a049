"""What is installed, and in which folder."""

PRODUCT_FILES = {
    "//configs:atomburn.service": "share/atomburn",
    "//configs:schedules": "share/atomburn",
    "//daemon/cli:atomburn": "bin",
    "//configs:schema.json": "share/atomburn",
    "//docs": "share/doc/atomburn",
    "//docs:atomburn.1": "share/man/man1",
    "//monitoring": "share/atomburn/monitoring/",
    "//plugins/api:headers": "include/atomburn",
    "//plugins/cpu:cpu.so": "lib/atomburn/plugins",
    "//plugins/example:example.cc": "share/atomburn",
    "//plugins/gpu:gpu.so": "lib/atomburn/plugins",
    "//plugins/gpu_runtime:back_ends": "lib/atomburn/gpu",
    "//plugins/rdma:rdma.so": "lib/atomburn/plugins",
    "//plugins/shmem:shmem.so": "lib/atomburn/plugins",
}
