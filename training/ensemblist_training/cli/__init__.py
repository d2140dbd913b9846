"""The commands that make versions."""
