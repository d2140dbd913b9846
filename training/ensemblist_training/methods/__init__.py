"""The catalogue of methods, and how each is fitted."""
