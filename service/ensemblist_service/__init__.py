"""The HTTP service over a registry."""
