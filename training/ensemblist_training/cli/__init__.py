"""The commands that make versions, and the one that previews their table."""
