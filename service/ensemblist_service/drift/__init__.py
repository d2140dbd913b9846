"""Watching the live versions' traffic for drift, off the request's path."""
