"""Compiled models: a graph of steps over plain arrays, and the only thing that predicts."""
