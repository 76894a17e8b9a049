"""Stands in for rules_java, which Bazel would download. The project has no Java."""

JDK_BUILD_TEMPLATE = ""
