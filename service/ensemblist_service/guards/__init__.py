"""What every request passes through: the key, the limits, and the one shape of a failure."""
