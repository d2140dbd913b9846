"""The loops that run trees, and the packed forms that they read."""
