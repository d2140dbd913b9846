"""Predictions as a table, for a file of any length or for a reply in CSV or Arrow."""
