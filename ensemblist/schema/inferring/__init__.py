"""Working out, from a training table, what each column holds and whether it is of use."""
