"""What is installed, and in which folder."""

PRODUCT_FILES = {
    "//plugins/api:headers": "include/atomburn",
}
