"""Which models to fit, in what order and for how long."""
