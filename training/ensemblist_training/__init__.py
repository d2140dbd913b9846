"""Table -> splits -> fit -> combine -> compare -> publish."""
