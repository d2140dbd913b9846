"""The loops that run trees, and the packed forms that they read.

`cuts` makes all splits alike. From there `walk` follows links, while `tops`, `bins` and `moves`
prepare the two sweeps, which need none. All three loops end in `leaves`, and `packed` chooses.
"""
