"""Finding the table in a file or a frame, and writing one."""
