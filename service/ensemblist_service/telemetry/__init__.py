"""Counters that all workers share, their Prometheus form, and the logs."""
