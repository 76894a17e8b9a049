"""Stands in for rules_java, which Bazel would download. The project has no Java."""

def local_java_repository(**_attributes):
    pass
