"""The rules for one cell. They are plain Python, so a request needs no data-frame library."""
