"""Tree models through `ensemblist.load`, beside other engines. See `__main__`."""
