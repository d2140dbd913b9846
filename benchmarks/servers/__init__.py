"""What the HTTP benchmarks share: one model, the servers around it, and the load."""
