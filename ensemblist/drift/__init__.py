"""How far recent inputs and predictions have moved from those of training."""
