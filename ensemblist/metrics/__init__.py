"""Scoring answers against the truth, the same way in training, on a file and over HTTP."""
